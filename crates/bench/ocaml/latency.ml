(* beam/latency.erl for OCaml's incremental collector, on its standard persistent map. *)

module Rows = Map.Make (Int)

type row = Row of int * string * int list

let micros () : int = int_of_float (Unix.gettimeofday () *. 1e6)

let run (megabytes : int) : unit =
  let rows = megabytes * 1_000_000 / 700 in
  let rec step (n : int) (state : row Rows.t) (longest : int) (before : int) : row Rows.t * int =
    if n = 3 * rows then (state, longest)
    else
      let row = Row (n, string_of_int n, List.init 38 (fun i -> n + i)) in
      let next = Rows.add (n * 7919 mod rows) row state in
      let now = micros () in
      step (n + 1) next (max longest (now - before)) now
  in
  let state, longest = step 0 Rows.empty 0 (micros ()) in
  Printf.printf "latency %d %d\n" (Rows.fold (fun _ (Row (n, _, _)) sum -> sum + n) state 0) longest

let () = if Array.length Sys.argv > 1 then run (int_of_string Sys.argv.(1))
