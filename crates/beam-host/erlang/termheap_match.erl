%% Match specifications for tables.
-module(termheap_match).
-include("stand_ins.hrl").

-type bindings() :: #{non_neg_integer() => term()}.
%% A pattern or an expression, with its variables and constants marked.
-type form() :: tuple() | any | whole | bound.
-type clause() :: {form(), [form()], form()}.

%% It fails on a specification that is not valid.
-spec compile(ets:match_spec()) -> [clause()].
compile(Specification) -> [clause(Clause) || Clause <- Specification].

-spec clause(tuple()) -> clause().
clause({Head, Guards, [_ | _] = Body}) ->
    Pattern = pattern(Head),
    Bound = variables(Pattern),
    {Pattern, [expression(Guard, Bound) || Guard <- Guards], lists:last([expression(Part, Bound) || Part <- Body])}.

-spec pattern(term()) -> form().
pattern('_') -> any;
pattern(Atom) when is_atom(Atom) -> atom(Atom);
pattern([Head | Tail]) -> compound(cons, [pattern(Head), pattern(Tail)], [Head | Tail]);
pattern(Tuple) when is_tuple(Tuple) -> compound(tuple, [pattern(Element) || Element <- tuple_to_list(Tuple)], Tuple);
pattern(#{} = Map) ->
    [{const, _} = pattern(Key) || Key <- maps:keys(Map), is_atom(Key)],
    {map, maps:keys(Map), [pattern(Value) || Value <- maps:values(Map)]};
pattern(Other) -> {const, Other}.

-spec compound(cons | tuple, [form()], term()) -> form().
compound(Kind, Parts, Whole) ->
    case lists:all(fun({const, _}) -> true; (_) -> false end, Parts) of true -> {const, Whole}; false -> {Kind, Parts} end.

-spec atom(atom()) -> form().
atom(Atom) ->
    case atom_to_list(Atom) of
        "$0" -> {var, 0};
        [$$, First | _] = Name when First >= $1, First =< $9 ->
            try {var, list_to_integer(tl(Name))} catch error:badarg -> {const, Atom} end;
        _ -> {const, Atom}
    end.

-spec variables(form()) -> [non_neg_integer()].
variables({var, Number}) -> [Number];
variables({map, _, Parts}) -> lists:flatmap(fun variables/1, Parts);
variables({Kind, Parts}) when Kind =/= const -> lists:flatmap(fun variables/1, Parts);
variables(_) -> [].

-spec expression(term(), [non_neg_integer()]) -> form().
expression('$_', _) -> whole;
expression('$$', _) -> bound;
expression(Atom, Bound) when is_atom(Atom) ->
    Form = atom(Atom),
    [] = variables(Form) -- Bound,
    Form;
expression({const, Term}, _) -> {const, Term};
expression({Tuple}, Bound) when is_tuple(Tuple) -> {tuple, expressions(tuple_to_list(Tuple), Bound)};
expression(Call, Bound) when is_tuple(Call) ->
    [Name | Arguments] = tuple_to_list(Call),
    Arity = length(Arguments),
    true = (Arity > 0 andalso lists:member(Name, ['and', 'or', 'xor', 'andalso', 'orelse']))
        orelse erl_internal:guard_bif(Name, Arity) orelse erl_internal:arith_op(Name, Arity)
        orelse erl_internal:comp_op(Name, Arity) orelse erl_internal:bool_op(Name, Arity),
    {call, Name, expressions(Arguments, Bound)};
expression([Head | Tail], Bound) -> {cons, expressions([Head, Tail], Bound)};
expression(#{} = Map, Bound) -> {map, expressions(maps:keys(Map), Bound), expressions(maps:values(Map), Bound)};
expression(Other, _) -> {const, Other}.

-spec expressions([term()], [non_neg_integer()]) -> [form()].
expressions(Terms, Bound) -> [expression(Term, Bound) || Term <- Terms].

%% What each clause says of the key: all of it, the first elements of a tuple of some size, or nothing.
-spec keys([clause()], pos_integer()) -> [{const, term()} | {prefix, [term(), ...], pos_integer()} | any].
keys(Clauses, Place) -> [key(element_of(Pattern, Place)) || {Pattern, _, _} <- Clauses].

-spec key(form()) -> tuple() | any.
key({const, Key}) -> {const, Key};
key({tuple, [{const, _} | _] = Parts}) ->
    {prefix, [Term || {const, Term} <- lists:takewhile(fun(Part) -> is_record(Part, const, 2) end, Parts)], length(Parts)};
key(_) -> any.

-spec element_of(form(), pos_integer()) -> form().
element_of({tuple, Parts}, Place) when Place =< length(Parts) -> lists:nth(Place, Parts);
element_of({const, Row}, Place) when Place =< tuple_size(Row) -> {const, element(Place, Row)};
element_of(_, _) -> any.

%% The result of the first clause that matches, in a list, or none.
-spec run([clause()], term()) -> [term()].
run([], _) -> [];
run([{Pattern, Guards, Body} | Rest], Row) ->
    Bindings = match(Pattern, Row, #{}),
    case Bindings =/= false andalso (try holds(Guards, Row, Bindings) catch error:_ -> false end) of
        true -> [value(Body, Row, Bindings, body)];
        false -> run(Rest, Row)
    end.

-spec holds([form()], term(), bindings()) -> boolean().
holds([Guard | Rest], Row, Bindings) -> value(Guard, Row, Bindings, guard) =:= true andalso holds(Rest, Row, Bindings);
holds([], _, _) -> true.

-spec match(form(), term(), bindings()) -> bindings() | false.
match(any, _, Bindings) -> Bindings;
match({const, Term}, Term, Bindings) -> Bindings;
match({var, Number}, Term, Bindings) ->
    case Bindings of #{Number := Own} -> Own =:= Term andalso Bindings; #{} -> Bindings#{Number => Term} end;
match({cons, Parts}, [Head | Tail], Bindings) -> match_all(Parts, [Head, Tail], Bindings);
match({tuple, Parts}, Tuple, Bindings) when is_tuple(Tuple) -> match_all(Parts, tuple_to_list(Tuple), Bindings);
match({map, Keys, Parts}, #{} = Map, Bindings) ->
    match_all(Parts, [map_get(Key, Map) || Key <- Keys, is_map_key(Key, Map)], Bindings);
match(_, _, _) -> false.

-spec match_all([form()], [term()], bindings() | false) -> bindings() | false.
match_all([Part | Parts], [Term | Terms], #{} = Bindings) -> match_all(Parts, Terms, match(Part, Term, Bindings));
match_all([], [], Bindings) -> Bindings;
match_all(_, _, _) -> false.

%% In a body, a call that fails has the value 'EXIT'.
-spec value(form(), term(), bindings(), guard | body) -> term().
value(whole, Row, _, _) -> Row;
value(bound, _, Bindings, _) -> [Value || {_, Value} <- lists:keysort(1, maps:to_list(Bindings))];
value({const, Term}, _, _, _) -> Term;
value({var, Number}, _, Bindings, _) -> map_get(Number, Bindings);
value({cons, [Head, Tail]}, Row, Bindings, In) -> [value(Head, Row, Bindings, In) | value(Tail, Row, Bindings, In)];
value({tuple, Parts}, Row, Bindings, In) -> list_to_tuple(values(Parts, Row, Bindings, In));
value({map, Keys, Parts}, Row, Bindings, In) ->
    maps:from_list(lists:zip(values(Keys, Row, Bindings, In), values(Parts, Row, Bindings, In)));
value({call, Name, Arguments}, Row, Bindings, In) ->
    try call(Name, Arguments, Row, Bindings, In) catch error:_ when In =:= body -> 'EXIT' end.

-spec values([form()], term(), bindings(), guard | body) -> [term()].
values(Forms, Row, Bindings, In) -> [value(Form, Row, Bindings, In) || Form <- Forms].

-spec call(atom(), [form()], term(), bindings(), guard | body) -> term().
call(Name, [Last], Row, Bindings, In) when Name =:= 'andalso'; Name =:= 'orelse' -> value(Last, Row, Bindings, In);
call('andalso', [First | Rest], Row, Bindings, In) -> value(First, Row, Bindings, In) andalso call('andalso', Rest, Row, Bindings, In);
call('orelse', [First | Rest], Row, Bindings, In) -> value(First, Row, Bindings, In) orelse call('orelse', Rest, Row, Bindings, In);
call(Name, Arguments, Row, Bindings, In) when Name =:= 'and'; Name =:= 'or'; Name =:= 'xor' ->
    lists:foldl(fun erlang:Name/2, Name =:= 'and', values(Arguments, Row, Bindings, In));
call(Name, Arguments, Row, Bindings, In) -> apply(erlang, Name, values(Arguments, Row, Bindings, In)).

'ets:match_spec_compile'(Specification) -> {?MODULE, ?OR_BADARG(compile(Specification), [Specification])}.
'ets:is_compiled_ms'(Term) -> is_record(Term, ?MODULE, 2).
'ets:match_spec_run_r'(Rows, {?MODULE, Clauses}, Tail) -> lists:foldl(fun(Row, Done) -> run(Clauses, Row) ++ Done end, Tail, Rows);
'ets:match_spec_run_r'(Rows, Compiled, Tail) -> error(badarg, [Rows, Compiled, Tail]).

'erlang:match_spec_test'(Row, Specification, table) ->
    try compile(Specification) of
        Clauses -> {ok, hd(run(Clauses, Row) ++ [false]), [], []}
    catch
        error:_ -> {error, [{error, "The match specification is not valid."}]}
    end;
'erlang:match_spec_test'(Row, Specification, Kind) -> error(notsup, [Row, Specification, Kind]).
