\ SPDX-License-Identifier: MIT
\ Runs code that was copied from the interpreter, and catches a fault.
: fib ( n -- n ) dup 2 < if exit then dup 1- recurse swap 2 - recurse + ;
: fault ( -- ) 0 @ drop ;
: main ( -- )
  begin pad 9 stdin read-line throw while
    drop pad c@ [char] 0 - 22 + fib . ['] fault catch . cr stdout flush-file throw
  repeat drop ;
main bye
