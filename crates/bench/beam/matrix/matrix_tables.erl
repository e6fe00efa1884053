%% The group `tables`: ETS. Rows are {Key, Number, [Number]}.
-module(matrix_tables).
-export([prepare/3]).

-import(matrix_inputs, [list/2, pairs/2, range/2, shuffled/1]).

-define(READS, 200000).

-spec prepare(atom(), matrix_inputs:kind(), pos_integer()) -> matrix:pass().
prepare('one-reader', Kind, Size) -> readers(Kind, Size, 1);
prepare('two-readers', Kind, Size) -> readers(Kind, Size, 2);
prepare(Name, Kind, Size) ->
    [Type, Operation] = string:split(atom_to_list(Name), "-"),
    Table = filled([maps:get(Type, #{"set" => set, "bag" => bag, "ordered" => ordered_set})], Kind, Size),
    pass(list_to_atom(Operation), Table, list(Kind, shuffled(Size))).

-spec filled([term()], matrix_inputs:kind(), pos_integer()) -> ets:table().
filled(Options, Kind, Size) ->
    Table = ets:new(matrix, [public | Options]),
    [ets:insert(Table, {Key, Number, [Number]}) || {Key, Number} <- pairs(Kind, range(0, Size))],
    Table.

-spec pass(atom(), ets:table(), [term()]) -> matrix:pass().
pass(lookup, Table, Keys) -> fun() -> lookup(Keys, Table, 0) end;
pass(element, Table, Keys) -> fun() -> elements(Keys, Table, 0) end;
pass(replace, Table, Keys) -> fun() -> insert(Keys, Table, 1) end;
pass(refill, Table, Keys) -> fun() -> delete(Keys, Table), insert(Keys, Table, 1) end;
pass(counter, Table, Keys) -> fun() -> count(Keys, Table, 0) end;
pass(traverse, Table, _) -> fun() -> traverse(ets:first(Table), Table, 0) end.

-spec lookup([term()], ets:table(), integer()) -> integer().
lookup([], _, Sum) -> Sum;
lookup([Key | Keys], Table, Sum) ->
    [{_, Number, _}] = ets:lookup(Table, Key),
    lookup(Keys, Table, Sum + Number).

-spec elements([term()], ets:table(), integer()) -> integer().
elements([], _, Sum) -> Sum;
elements([Key | Keys], Table, Sum) -> elements(Keys, Table, Sum + ets:lookup_element(Table, Key, 2)).

-spec insert([term()], ets:table(), integer()) -> integer().
insert([], Table, _) -> ets:info(Table, size);
insert([Key | Keys], Table, Number) ->
    ets:insert(Table, {Key, Number, [Number]}),
    insert(Keys, Table, Number + 1).

-spec delete([term()], ets:table()) -> ok.
delete([], _) -> ok;
delete([Key | Keys], Table) -> ets:delete(Table, Key), delete(Keys, Table).

-spec count([term()], ets:table(), integer()) -> integer().
count([], _, Sum) -> Sum;
count([Key | Keys], Table, Sum) -> count(Keys, Table, Sum + ets:update_counter(Table, Key, 1)).

-spec traverse(term(), ets:table(), integer()) -> integer().
traverse('$end_of_table', _, Count) -> Count;
traverse(Key, Table, Count) -> traverse(ets:next(Table, Key), Table, Count + 1).

-spec readers(matrix_inputs:kind(), pos_integer(), pos_integer()) -> matrix:pass().
readers(Kind, Size, Count) ->
    Table = filled([set, {read_concurrency, true}], Kind, Size),
    Start = fun() -> reader(Table, list(Kind, shuffled(Size)), ?READS div Size) end,
    Readers = [spawn_link(Start) || _ <- range(0, Count)],
    fun() ->
        [Reader ! self() || Reader <- Readers],
        lists:sum([receive {Reader, Sum} -> Sum end || Reader <- Readers])
    end.

-spec reader(ets:table(), [term()], pos_integer()) -> no_return().
reader(Table, Keys, Rounds) ->
    receive Asker -> Asker ! {self(), lists:last([lookup(Keys, Table, 0) || _ <- range(0, Rounds)])} end,
    reader(Table, Keys, Rounds).
