(* The workloads on OCaml's generational collector, with its default settings.
   Usage: workloads WORKLOAD, or workloads --list. *)

type tree = Nil | Node of tree * tree

(* [nil] is an argument so that a leaf is allocated, not a constant. *)
let rec tree (depth : int) (nil : tree) : tree =
  if depth = 0 then Node (nil, nil) else Node (tree (depth - 1) nil, tree (depth - 1) nil)

let rec check : tree -> int = function
  | Nil -> 0
  | Node (Nil, _) -> 1
  | Node (left, right) -> 1 + check left + check right

let binary_trees () : int =
  let max_depth = 18 and nil = Sys.opaque_identity Nil in
  let total = ref (check (tree (max_depth + 1) nil)) in
  let long_lived = tree max_depth nil in
  for half = 2 to max_depth / 2 do
    for _ = 1 to 1 lsl (max_depth - (2 * half) + 4) do
      total := !total + check (tree (2 * half) nil)
    done
  done;
  !total + check long_lived

let rec build (index : int) (base : int) (list : int list) : int list =
  if index = 0 then list else build (index - 1) base ((base + index) :: list)

let rec double : int list -> int list = function
  | [] -> []
  | head :: tail -> ((2 * head) + 1) :: double tail

let rec sum (total : int) : int list -> int = function
  | [] -> total
  | head :: tail -> sum (total + head) tail

let list_churn () : int =
  let total = ref 0 in
  for base = 300_000 downto 1 do
    total := sum !total (List.rev (double (build 100 base [])))
  done;
  !total

let workloads : (string * (unit -> int)) list = [ ("binary-trees", binary_trees); ("list-churn", list_churn) ]

let () =
  match Sys.argv with
  | [| _; "--list" |] -> List.iter (fun (name, _) -> print_endline name) workloads
  | [| _; name |] when List.mem_assoc name workloads ->
      let start = Unix.gettimeofday () in
      let checksum = List.assoc name workloads () in
      Printf.printf "%s %d %.1f\n" name checksum ((Unix.gettimeofday () -. start) *. 1e3)
  | _ ->
      prerr_endline "usage: workloads WORKLOAD, or workloads --list";
      exit 2
