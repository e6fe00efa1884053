%% The options, ownership and searches of tables. A search is not atomic: it sees each row as it is when
%% it gets there.
-module(termheap_ets).
-include("stand_ins.hrl").

%% What a caller must be granted.
-define(INSPECT, 0).
-define(READ, 1).
-define(WRITE, 2).

%% The rows that are copied out of a table at a time.
-define(BATCH, 64).

%% Rows that have been copied, and after them a cursor or the keys to look up.
-type source() :: {[tuple()], reference() | {ets:table(), [term(), ...]} | none}.

'ets:new'(Name, Options) ->
    Defaults = #{type => set, keypos => 1, named_table => false, compressed => false, read_concurrency => false,
                 write_concurrency => false, decentralized_counters => false, protection => protected, heir => {heir, none}},
    ?OR_BADARG(begin
        #{named_table := IsNamed, type := Kind, keypos := Place} = All = options(Options, Defaults),
        Table = termheap:new_table(Name, IsNamed, Kind, Place, maps:remove(heir, maps:remove(protection, All))),
        set(Table, {protection, map_get(protection, All)}),
        set(Table, map_get(heir, All)),
        Table
    end, [Name, Options]).

-spec options(list(), map()) -> map().
options([Option | Rest], All) -> {Name, Value} = option(Option), options(Rest, All#{Name := Value});
options([], All) -> All.

-spec option(term()) -> {atom(), term()}.
option(Kind) when Kind =:= set; Kind =:= ordered_set; Kind =:= bag; Kind =:= duplicate_bag -> {type, Kind};
option(Access) when Access =:= public; Access =:= protected; Access =:= private -> {protection, Access};
option(Flag) when Flag =:= named_table; Flag =:= compressed -> {Flag, true};
option({keypos, _} = Option) -> Option;
option({write_concurrency, auto} = Option) -> Option;
option({Flag, On} = Option) when is_boolean(On), Flag =:= read_concurrency orelse Flag =:= write_concurrency
                                                 orelse Flag =:= decentralized_counters -> Option;
option(Heir) when element(1, Heir) =:= heir, tuple_size(Heir) =< 3, Heir =:= {heir, none} orelse is_pid(element(2, Heir)) ->
    {heir, Heir}.

-spec set(ets:table(), tuple()) -> true.
set(Table, {protection, Access}) ->
    termheap:set_grants(Table, map_get(Access, #{private => ?INSPECT, protected => ?READ, public => ?WRITE}));
set(Table, Option) ->
    {heir, _} = option(Option),
    [heir, Heir | Data] = tuple_to_list(Option),
    termheap:set_heir(Table, Heir, Data).

'ets:setopts'(Table, Options) ->
    ?OR_BADARG(begin termheap:table(Table, ?WRITE), [set(Table, Option) || Option <- lists:flatten([Options])] end, [Table, Options]),
    true.

'ets:give_away'(Table, To, Data) ->
    Id = ?OR_BADARG(id(termheap:table(Table, ?WRITE)), [Table, To, Data]),
    termheap:give_table(Table, To),
    To ! {'ETS-TRANSFER', Id, self(), Data},
    true.

-spec id(map()) -> ets:table().
id(#{named_table := true, name := Name}) -> Name;
id(#{id := Id}) -> Id.

'ets:all'() -> [id(Facts) || Table <- termheap:tables(), #{} = Facts <- [facts(Table)]].

-spec facts(ets:table()) -> map() | undefined.
facts(Table) when is_atom(Table); is_reference(Table) ->
    try (termheap:table(Table, ?INSPECT))#{node => node()} catch error:badarg -> undefined end;
facts(Table) -> error(badarg, [Table]).

'ets:info'(Table) ->
    Items = [id, decentralized_counters, read_concurrency, write_concurrency, compressed, memory, owner, heir, name, size,
             node, named_table, type, keypos, protection],
    case facts(Table) of undefined -> undefined; Facts -> [{Item, map_get(Item, Facts)} || Item <- Items] end.
'ets:info'(Table, size) -> try termheap:table_size(Table) catch error:badarg -> facts(Table), undefined end;
'ets:info'(Table, Item) ->
    case facts(Table) of undefined -> undefined; #{Item := Value} -> Value; #{} -> error(badarg, [Table, Item]) end.

%% Every traversal is safe.
'ets:safe_fixtable'(Table, Fix) -> ?OR_BADARG(true = is_map(termheap:table(Table, ?READ)) and is_boolean(Fix), [Table, Fix]).

'ets:first_lookup'(Table) -> with_rows(Table, ets:first(Table), fun ets:next/2).
'ets:last_lookup'(Table) -> with_rows(Table, ets:last(Table), fun ets:prev/2).
'ets:next_lookup'(Table, Key) -> with_rows(Table, ets:next(Table, Key), fun ets:next/2).
'ets:prev_lookup'(Table, Key) -> with_rows(Table, ets:prev(Table, Key), fun ets:prev/2).

-spec with_rows(ets:table(), term(), fun()) -> {term(), [tuple()]} | '$end_of_table'.
with_rows(_, '$end_of_table', _) -> '$end_of_table';
with_rows(Table, Key, Step) ->
    case ets:lookup(Table, Key) of [] -> with_rows(Table, Step(Table, Key), Step); Rows -> {Key, Rows} end.

'ets:slot'(Table, Slot) ->
    ?OR_BADARG(case lists:nthtail(Slot, ets:tab2list(Table)) of [] -> '$end_of_table'; [Row | _] -> [Row] end, [Table, Slot]).

'ets:select'(Table, Specification) -> ?OR_BADARG(all(Table, Specification, true), [Table, Specification]).
'ets:select'(Table, Specification, Most) -> ?OR_BADARG(some(Table, Specification, true, Most), [Table, Specification, Most]).
'ets:select'('$end_of_table') -> '$end_of_table';
'ets:select'(Continuation) -> ?OR_BADARG(more(Continuation), [Continuation]).
'ets:select_reverse'(Table, Specification) -> ?OR_BADARG(all(Table, Specification, false), [Table, Specification]).
'ets:select_reverse'(Table, Specification, Most) ->
    ?OR_BADARG(some(Table, Specification, false, Most), [Table, Specification, Most]).
'ets:select_reverse'(Continuation) -> 'ets:select'(Continuation).
'ets:match'(Table, Pattern) -> ?OR_BADARG(all(Table, [{Pattern, [], ['$$']}], true), [Table, Pattern]).
'ets:match'(Table, Pattern, Most) -> ?OR_BADARG(some(Table, [{Pattern, [], ['$$']}], true, Most), [Table, Pattern, Most]).
'ets:match'(Continuation) -> 'ets:select'(Continuation).
'ets:match_object'(Table, Pattern) -> ?OR_BADARG(all(Table, [{Pattern, [], ['$_']}], true), [Table, Pattern]).
'ets:match_object'(Table, Pattern, Most) -> ?OR_BADARG(some(Table, [{Pattern, [], ['$_']}], true, Most), [Table, Pattern, Most]).
'ets:match_object'(Continuation) -> 'ets:select'(Continuation).
'ets:repair_continuation'(Continuation, _) -> Continuation.

'ets:select_count'(Table, Specification) -> ?OR_BADARG(count(Table, Specification), [Table, Specification]).
'ets:select_delete'(Table, Specification) -> ?OR_BADARG(delete(Table, Specification), [Table, Specification]).
'ets:select_replace'(Table, Specification) -> ?OR_BADARG(replace(Table, Specification), [Table, Specification]).

-spec open(ets:table(), ets:match_spec(), boolean(), ?READ | ?WRITE) -> {map(), list(), source()}.
open(Table, Specification, Forwards, Needs) ->
    Clauses = termheap_match:compile(Specification),
    #{keypos := Place, type := Kind} = Facts = termheap:table(Table, Needs),
    Bounds = termheap_match:keys(Clauses, Place),
    Rest = case lists:member(any, Bounds) orelse (Kind =/= ordered_set andalso lists:keymember(prefix, 1, Bounds)) of
        true -> termheap:cursor(Table, Forwards);
        false -> to_look_up(Table, ordered([Key || Bound <- Bounds, Key <- keys(Table, Bound)], Kind, Forwards))
    end,
    {Facts, Clauses, {[], Rest}}.

-spec ordered([term()], ets:table_type(), boolean()) -> [term()].
ordered(Keys, ordered_set, true) -> lists:usort(Keys);
ordered(Keys, ordered_set, false) -> lists:reverse(lists:usort(Keys));
ordered(Keys, _, _) -> lists:uniq(Keys).

-spec to_look_up(ets:table(), [term()]) -> {ets:table(), [term(), ...]} | none.
to_look_up(_, []) -> none;
to_look_up(Table, Keys) -> {Table, Keys}.

%% In an ordered set, the keys with one prefix are neighbours of any tuple that has it.
-spec keys(ets:table(), tuple()) -> [term()].
keys(_, {const, Key}) -> [Key];
keys(Table, {prefix, Prefix, Size}) ->
    Middle = list_to_tuple(Prefix ++ lists:duplicate(Size - length(Prefix), 0)),
    Walk = fun Walk(Step, From, Keys) ->
        Key = Step(Table, From),
        IsInside = is_tuple(Key) andalso tuple_size(Key) =:= Size andalso lists:sublist(tuple_to_list(Key), length(Prefix)) == Prefix,
        case IsInside of true -> Walk(Step, Key, [Key | Keys]); false -> Keys end
    end,
    Walk(fun ets:prev/2, Middle, Walk(fun ets:next/2, Middle, [Middle])).

%% Folds over up to Most of the rows that match, or with -1 over all, and gives what is left of the source.
%% It copies no more rows than it may need, since those would be stale when the search goes on.
-spec fold(fun((tuple(), term(), Sum) -> Sum), Sum, integer(), list(), source()) -> {Sum, source()}.
fold(_, Sum, Most, _, Source) when Most =:= 0; Source =:= {[], none} -> {Sum, Source};
fold(Visit, Sum, Most, Clauses, {[], {Table, [Key | Keys]}}) ->
    fold(Visit, Sum, Most, Clauses, {ets:lookup(Table, Key), to_look_up(Table, Keys)});
fold(Visit, Sum, Most, Clauses, {[], Cursor}) ->
    Count = case Most < 0 of true -> ?BATCH; false -> min(Most, ?BATCH) end,
    fold(Visit, Sum, Most, Clauses, case termheap:next_rows(Cursor, Count) of {[], _} -> {[], none}; Next -> Next end);
fold(Visit, Sum, Most, Clauses, {[Row | Rows], Cursor}) ->
    case termheap_match:run(Clauses, Row) of
        [Result] -> fold(Visit, Visit(Row, Result, Sum), Most - 1, Clauses, {Rows, Cursor});
        [] -> fold(Visit, Sum, Most, Clauses, {Rows, Cursor})
    end.

-spec collect(integer(), list(), source()) -> {list(), source()}.
collect(Most, Clauses, Source) ->
    {Results, Rest} = fold(fun(_, Result, Sum) -> [Result | Sum] end, [], Most, Clauses, Source),
    {lists:reverse(Results), Rest}.

-spec all(ets:table(), ets:match_spec(), boolean()) -> list().
all(Table, Specification, Forwards) ->
    {_, Clauses, Source} = open(Table, Specification, Forwards, ?READ),
    element(1, collect(-1, Clauses, Source)).

-spec some(ets:table(), ets:match_spec(), boolean(), pos_integer()) -> {list(), term()} | '$end_of_table'.
some(Table, Specification, Forwards, Most) when is_integer(Most), Most > 0 ->
    {_, Clauses, Source} = open(Table, Specification, Forwards, ?READ),
    more({Table, Most, Clauses, Source}).

-spec more(tuple()) -> {list(), term()} | '$end_of_table'.
more({Table, Most, Clauses, Source}) ->
    termheap:table(Table, ?READ),
    case collect(Most, Clauses, Source) of
        {[], _} -> '$end_of_table';
        {Results, {[], none}} -> {Results, '$end_of_table'};
        {Results, Rest} -> {Results, {Table, Most, Clauses, Rest}}
    end.

-spec count(ets:table(), ets:match_spec()) -> non_neg_integer().
count(Table, Specification) ->
    {_, Clauses, Source} = open(Table, Specification, true, ?READ),
    element(1, fold(fun(_, true, Sum) -> Sum + 1; (_, _, Sum) -> Sum end, 0, -1, Clauses, Source)).

-spec delete(ets:table(), ets:match_spec()) -> non_neg_integer().
delete(Table, Specification) ->
    case open(Table, Specification, true, ?WRITE) of
        {#{type := Kind, keypos := Place}, Clauses, Source} when Kind =:= bag; Kind =:= duplicate_bag ->
            %% Deleting from a key takes a pass over its rows, so they go together.
            {Rows, _} = fold(fun(Row, true, Sum) -> [Row | Sum]; (_, _, Sum) -> Sum end, [], -1, Clauses, Source),
            Groups = maps:groups_from_list(fun(Row) -> element(Place, Row) end, Rows),
            lists:sum([termheap:delete_rows(Table, Key, maps:from_keys(Group, [])) || Key := Group <- Groups]);
        Search ->
            change(Table, Search, fun(Row, true) -> termheap:delete_row(Table, Row) > 0; (_, _) -> unwanted end)
    end.

-spec replace(ets:table(), ets:match_spec()) -> non_neg_integer().
replace(Table, Specification) ->
    {#{keypos := Place}, _, _} = Search = open(Table, Specification, true, ?WRITE),
    change(Table, Search, fun(Row, New) when element(Place, Row) =:= element(Place, New) -> termheap:replace_row(Table, Row, New) end).

%% Counts the changes to the rows of a set. Change gives false if the row is no longer as it was seen: it is then
%% matched again, so that the change of each row is atomic.
-spec change(ets:table(), {map(), list(), source()}, fun((tuple(), term()) -> boolean() | unwanted)) -> non_neg_integer().
change(Table, {#{keypos := Place}, Clauses, Source}, Change) ->
    Visit = fun Visit(Row, Result, Sum) ->
        case Change(Row, Result) of
            true -> Sum + 1;
            false -> element(1, fold(Visit, Sum, -1, Clauses, {[], {Table, [element(Place, Row)]}}));
            unwanted -> Sum
        end
    end,
    element(1, fold(Visit, 0, -1, Clauses, Source)).
