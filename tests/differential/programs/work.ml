(* SPDX-License-Identifier: MIT *)
(* Collects garbage, and catches the overflow of its stack. *)
let rec forever n = 1 + forever (n + 1)

let () =
  try
    while true do
      let n = read_int () in
      let sorted = List.sort compare (List.init 20000 (fun i -> i * n * 7919 mod 10007)) in
      Gc.compact ();
      Printf.printf "%d %d\n%!" (List.nth sorted 777) (try forever n with Stack_overflow -> -1)
    done
  with End_of_file -> ()
