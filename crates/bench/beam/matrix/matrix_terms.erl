%% The group `terms`: each operation on each kind and size of term.
-module(matrix_terms).
-export([prepare/3]).

-import(matrix_inputs, [list/2, map/2, pairs/2, range/2, shuffled/1]).

-define(BATCH_TERMS, 3000).

-spec prepare(atom(), matrix_inputs:kind(), pos_integer()) -> matrix:pass().
prepare('lookup-hit', Kind, Size) ->
    {Map, Keys} = {map(Kind, range(0, Size)), list(Kind, shuffled(Size))},
    fun() -> hits(Keys, Map, 0) end;
prepare('lookup-miss', Kind, Size) ->
    {Map, Keys} = {map(Kind, range(0, Size)), list(Kind, range(Size, Size))},
    fun() -> misses(Keys, Map, 0) end;
prepare(insert, Kind, Size) ->
    Keys = list(Kind, range(0, Size)),
    fun() -> insert(Keys, #{}, 1) end;
prepare(update, Kind, Size) ->
    {Map, Keys} = {map(Kind, range(0, Size)), list(Kind, shuffled(Size))},
    fun() -> update(Keys, Map, -1) end;
prepare(remove, Kind, Size) ->
    {Map, Keys} = {map(Kind, range(0, Size)), list(Kind, tl(shuffled(Size)))},
    fun() -> remove(Keys, Map) end;
prepare(build, Kind, Size) ->
    Pairs = pairs(Kind, range(0, Size)),
    fun() -> maps:from_list(Pairs) end;
prepare(merge, Kind, Size) ->
    {Left, Right} = {map(Kind, range(0, Size)), map(Kind, range(Size div 2, Size))},
    fun() -> maps:merge(Left, Right) end;
prepare(iterate, Kind, Size) ->
    Map = map(Kind, range(0, Size)),
    fun() -> maps:fold(fun(_, Value, Sum) -> Sum + Value end, 0, Map) end;
prepare(equal, Kind, Size) ->
    {Left, Right} = {list(Kind, range(0, Size)), list(Kind, range(0, Size))},
    fun() -> Left =:= Right end;
prepare(compare, Kind, Size) ->
    {Left, Right} = {list(Kind, range(0, Size)), list(Kind, range(Size, Size))},
    fun() -> count_less(Left, Right, 0) end;
prepare(hash, Kind, Size) ->
    {Left, Right} = {list(Kind, range(0, Size)), list(Kind, shuffled(Size))},
    fun() ->
        case hash(Left, 0) =:= hash(Right, 0) of true -> 1; false -> 0 end
    end;
prepare(send, Kind, Size) ->
    {List, Batch} = {list(Kind, range(0, Size)), (?BATCH_TERMS + Size - 1) div Size},
    Self = self(),
    Sink = spawn_link(fun() -> sink(Batch, Batch, Self) end),
    fun() -> send(Batch, Sink, List) end;
prepare(encode, Kind, Size) ->
    List = list(Kind, range(0, Size)),
    fun() -> byte_size(term_to_binary(List)) end;
prepare(decode, Kind, Size) ->
    Binary = term_to_binary(list(Kind, range(0, Size))),
    fun() -> binary_to_term(Binary) end;
prepare(dictionary, Kind, Size) ->
    {Puts, Gets} = {list(Kind, range(0, Size)), list(Kind, shuffled(Size))},
    _ = [put(Key, 0) || Key <- list(Kind, range(0, Size))],
    fun() -> put_all(Puts, get(hd(Gets)) + 1), get_all(Gets, 0) end.

-spec hits([term()], map(), integer()) -> integer().
hits([], _, Sum) -> Sum;
hits([Key | Keys], Map, Sum) -> #{Key := Value} = Map, hits(Keys, Map, Sum + Value).

-spec misses([term()], map(), integer()) -> integer().
misses([], _, Count) -> Count;
misses([Key | Keys], Map, Count) when is_map_key(Key, Map) -> misses(Keys, Map, Count);
misses([_ | Keys], Map, Count) -> misses(Keys, Map, Count + 1).

-spec insert([term()], map(), integer()) -> map().
insert([], Map, _) -> Map;
insert([Key | Keys], Map, Value) -> insert(Keys, Map#{Key => Value}, Value + 1).

-spec update([term()], map(), integer()) -> map().
update([], Map, _) -> Map;
update([Key | Keys], Map, Value) -> update(Keys, Map#{Key := Value}, Value - 1).

-spec remove([term()], map()) -> map().
remove([], Map) -> Map;
remove([Key | Keys], Map) -> remove(Keys, maps:remove(Key, Map)).

-spec count_less([term()], [term()], integer()) -> integer().
count_less([], [], Count) -> Count;
count_less([A | As], [B | Bs], Count) when A < B -> count_less(As, Bs, Count + 1);
count_less([_ | As], [_ | Bs], Count) -> count_less(As, Bs, Count).

-spec hash([term()], integer()) -> integer().
hash([], All) -> All;
hash([Term | Terms], All) -> hash(Terms, All bxor erlang:phash2(Term)).

-spec send(non_neg_integer(), pid(), [term()]) -> term().
send(0, _, _) -> receive Head -> Head end;
send(Left, Sink, List) -> Sink ! List, send(Left - 1, Sink, List).

-spec sink(pos_integer(), pos_integer(), pid()) -> no_return().
sink(1, Batch, Sender) -> receive [Head | _] -> Sender ! Head, sink(Batch, Batch, Sender) end;
sink(Left, Batch, Sender) -> receive _ -> sink(Left - 1, Batch, Sender) end.

-spec put_all([term()], integer()) -> ok.
put_all([], _) -> ok;
put_all([Key | Keys], Value) -> put(Key, Value), put_all(Keys, Value + 1).

-spec get_all([term()], integer()) -> integer().
get_all([], Sum) -> Sum;
get_all([Key | Keys], Sum) -> get_all(Keys, Sum + get(Key)).
