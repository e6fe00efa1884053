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

%% Rows that have been copied, and the cursor after them.
-type source() :: {[tuple()], reference() | none}.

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

'ets:setopts'(Table, Options) -> ?OR_BADARG([set(Table, Option) || Option <- lists:flatten([Options])], [Table, Options]), true.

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
'ets:match'(Table, Pattern) -> 'ets:select'(Table, [{Pattern, [], ['$$']}]).
'ets:match'(Table, Pattern, Most) -> 'ets:select'(Table, [{Pattern, [], ['$$']}], Most).
'ets:match'(Continuation) -> 'ets:select'(Continuation).
'ets:match_object'(Table, Pattern) -> 'ets:select'(Table, [{Pattern, [], ['$_']}]).
'ets:match_object'(Table, Pattern, Most) -> 'ets:select'(Table, [{Pattern, [], ['$_']}], Most).
'ets:match_object'(Continuation) -> 'ets:select'(Continuation).
'ets:repair_continuation'(Continuation, _) -> Continuation.

'ets:select_count'(Table, Specification) ->
    ?OR_BADARG(count(Table, Specification, ?READ, fun(_, Result) -> Result =:= true end), [Table, Specification]).
'ets:select_delete'(Table, Specification) ->
    Delete = fun(Row, Result) -> Result =:= true andalso ets:delete_object(Table, Row) end,
    ?OR_BADARG(count(Table, Specification, ?WRITE, Delete), [Table, Specification]).
'ets:select_replace'(Table, Specification) ->
    ?OR_BADARG(begin
        #{keypos := Place} = termheap:table(Table, ?WRITE),
        Replace = fun(Row, New) when element(Place, Row) =:= element(Place, New) -> termheap:replace_row(Table, Row, New) end,
        count(Table, Specification, ?WRITE, Replace)
    end, [Table, Specification]).

-spec open(ets:table(), ets:match_spec(), boolean(), ?READ | ?WRITE) -> {list(), source()}.
open(Table, Specification, Forwards, Needs) ->
    Clauses = termheap_match:compile(Specification),
    #{keypos := Place, type := Kind} = termheap:table(Table, Needs),
    case termheap_match:keys(Clauses, Place) of
        any ->
            {Clauses, {[], termheap:cursor(Table, Forwards)}};
        Keys ->
            Unique = case Kind of ordered_set -> lists:usort(Keys); _ -> lists:uniq(Keys) end,
            Rows = [Row || Key <- Unique, Row <- ets:lookup(Table, Key)],
            {Clauses, {case Forwards of true -> Rows; false -> lists:reverse(Rows) end, none}}
    end.

%% Folds over up to Most of the rows that match, and gives what is left of the source.
-spec fold(fun((tuple(), term(), Sum) -> Sum), Sum, integer(), list(), source()) -> {Sum, source()}.
fold(_, Sum, Most, _, Source) when Most =:= 0; Source =:= {[], none} -> {Sum, Source};
fold(Visit, Sum, Most, Clauses, {[], Cursor}) ->
    fold(Visit, Sum, Most, Clauses, case termheap:next_rows(Cursor, ?BATCH) of {[], _} -> {[], none}; Next -> Next end);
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
    {Clauses, Source} = open(Table, Specification, Forwards, ?READ),
    element(1, collect(-1, Clauses, Source)).

-spec some(ets:table(), ets:match_spec(), boolean(), pos_integer()) -> {list(), term()} | '$end_of_table'.
some(Table, Specification, Forwards, Most) when is_integer(Most), Most > 0 ->
    {Clauses, Source} = open(Table, Specification, Forwards, ?READ),
    more({Table, Most, Clauses, Source}).

-spec more(tuple()) -> {list(), term()} | '$end_of_table'.
more({Table, Most, Clauses, Source}) ->
    termheap:table(Table, ?READ),
    case collect(Most, Clauses, Source) of
        {[], _} -> '$end_of_table';
        {Results, {[], none}} -> {Results, '$end_of_table'};
        {Results, Rest} -> {Results, {Table, Most, Clauses, Rest}}
    end.

-spec count(ets:table(), ets:match_spec(), ?READ | ?WRITE, fun((tuple(), term()) -> boolean())) -> non_neg_integer().
count(Table, Specification, Needs, Counts) ->
    {Clauses, Source} = open(Table, Specification, true, Needs),
    Visit = fun(Row, Result, Sum) -> case Counts(Row, Result) of true -> Sum + 1; false -> Sum end end,
    element(1, fold(Visit, 0, -1, Clauses, Source)).
