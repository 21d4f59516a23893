% SPDX-License-Identifier: MIT
% Backtracks, sorts and catches an error.
work(N, Count-Error) :-
	findall(S, (between(1, 100, X), between(1, 100, Y), S is X * Y * N mod 1009), All),
	sort(All, Sorted),
	length(Sorted, Count),
	catch(_ is N // 0, error(Error, _), true).

main :-
	get_code(Code),
	(   Code < 0
	->  true
	;   get_code(_), work(Code, Result), write(Result), nl, flush_output, main
	).
