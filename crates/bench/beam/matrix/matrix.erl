%% BEAM's side of the matrix. It answers the commands that src/bin/matrix/main.rs lists.
%%
%% The module matrix_GROUP exports prepare(Operation, Term, Size), which makes a cell's inputs and
%% returns one pass as a fun. Each cell has a new process with default heap settings.
-module(matrix).
-export([main/0]).
-export_type([pass/0]).

-type pass() :: fun(() -> term()).

-define(MODULUS, 1000000007).

-spec main() -> no_return().
main() -> serve(none).

-spec serve(pid() | none) -> no_return().
serve(Job) ->
    case io:get_line("") of
        eof -> halt();
        Line -> serve(obey(string:lexemes(Line, " \n"), Job))
    end.

-spec obey([string()], pid() | none) -> pid().
obey(["prepare", Group, Operation, Term, Size], Old) ->
    stop(Old),
    Module = list_to_atom("matrix_" ++ Group),
    Arguments = [list_to_atom(Operation), list_to_atom(Term), list_to_integer(Size)],
    Server = self(),
    {Job, _} = spawn_monitor(fun() -> start(Server, apply(Module, prepare, Arguments)) end),
    answer(Job);
obey(["run", Passes], Job) ->
    Job ! {run, list_to_integer(Passes)},
    answer(Job).

-spec stop(pid() | none) -> ok.
stop(none) -> ok;
stop(Job) ->
    exit(Job, kill),
    receive {'DOWN', _, process, Job, _} -> ok end.

-spec answer(pid()) -> pid().
answer(Job) ->
    receive
        {Job, Number} ->
            io:format("~b~n", [Number]),
            Job;
        {'DOWN', _, process, Job, Reason} ->
            io:format(standard_error, "~P~n", [Reason, 30]),
            halt(1)
    end.

-spec start(pid(), pass()) -> no_return().
start(Server, Pass) ->
    garbage_collect(),
    Server ! {self(), checksum(Pass())},
    job(Server, Pass).

-spec job(pid(), pass()) -> no_return().
job(Server, Pass) ->
    receive {run, Passes} -> ok end,
    Start = erlang:monotonic_time(nanosecond),
    repeat(Passes, Pass),
    Server ! {self(), erlang:monotonic_time(nanosecond) - Start},
    job(Server, Pass).

-spec repeat(non_neg_integer(), pass()) -> ok.
repeat(0, _) -> ok;
repeat(N, Pass) -> Pass(), repeat(N - 1, Pass).

%% The same as src/bin/matrix/checksum.rs.
-spec checksum(term()) -> non_neg_integer().
checksum(N) when is_integer(N), N < 0 -> checksum(-N) + 1;
checksum(N) when is_integer(N) -> bytes(0, binary:encode_unsigned(N)) * 2 rem ?MODULUS;
checksum(F) when is_float(F) -> bytes(1, <<F/float>>);
checksum(A) when is_atom(A) -> bytes(2, atom_to_binary(A));
checksum(B) when is_bitstring(B) -> bytes(3, B);
checksum(T) when is_tuple(T) -> lists:foldl(fun(E, Sum) -> mix(Sum, checksum(E)) end, 4, tuple_to_list(T));
checksum([]) -> 5;
checksum([_ | _] = L) -> elements(6, L);
checksum(M) when is_map(M) ->
    Entries = maps:fold(fun(K, V, Sum) -> Sum + checksum(K) * checksum(V) rem ?MODULUS end, 0, M),
    mix(mix(7, map_size(M)), Entries);
checksum(_) -> 8.

-spec elements(integer(), term()) -> integer().
elements(Sum, [Head | Tail]) -> elements(mix(Sum, checksum(Head)), Tail);
elements(Sum, Tail) -> mix(Sum, checksum(Tail)).

-spec bytes(integer(), bitstring()) -> integer().
bytes(Sum, <<Byte, Rest/bits>>) -> bytes(mix(Sum, Byte), Rest);
bytes(Sum, Rest) -> Sum + bit_size(Rest).

-spec mix(integer(), integer()) -> integer().
mix(Sum, Part) -> (Sum * 257 + Part) rem ?MODULUS.
