#!/usr/bin/env escript
%% SPDX-License-Identifier: MIT
%% Passes messages among many processes, on code that the JIT compiler made.
-mode(compile).

main(_) ->
    case io:fread("", "~d") of
        {ok, [N]} ->
            Parent = self(),
            Workers = [spawn(fun() -> Parent ! {self(), work(N * I)} end) || I <- lists:seq(1, 100)],
            io:format("~p~n", [lists:sum([receive {W, Sum} -> Sum end || W <- Workers])]),
            main([]);
        eof ->
            ok
    end.

work(N) -> erlang:phash2(lists:sort([{I * N rem 101, integer_to_binary(I)} || I <- lists:seq(1, 300)])).
