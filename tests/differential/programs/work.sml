(* SPDX-License-Identifier: MIT *)
(* Collects garbage, grows its stack, and catches an overflow of arithmetic. *)
fun numbers 0 = [] | numbers n = n :: numbers (n - 1)
fun double n = double (n + n) handle Overflow => n

fun loop () =
  case Option.mapPartial Int.fromString (TextIO.inputLine TextIO.stdIn) of
    NONE => ()
  | SOME n =>
      let val kept = numbers (50000 * n) in
        PolyML.fullGC ();
        print (Int.toString (length kept + double n div 2) ^ " ");
        print (IntInf.toString (IntInf.pow (7, 900 * n)) ^ "\n");
        loop ()
      end

val () = loop ()
