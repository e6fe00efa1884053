%% Talks to the example `port', which keeps an ordered set, as a node does to any port program.
-module(oracle_port).
-export([check/0]).

-spec check() -> oracle:outcome().
check() ->
    Port = open_port({spawn_executable, oracle:setting("PORT")}, [binary, {packet, 4}]),
    Terms = oracle_samples:fixed() ++ oracle_samples:live(),
    Small = [Term || Term <- Terms, erlang:external_size(Term) < 10_000],
    Deleted = [Term || {N, Term} <- lists:enumerate(Small), N rem 3 =:= 0],
    Requests = [{insert, Term} || Term <- Small] ++ [{delete, Term} || Term <- Deleted]
        ++ [{member, Term} || Term <- Small] ++ [nonsense, {insert, <<0:8_000_000/unit:8>>}, to_list],
    {Expected, _} = lists:mapfoldl(fun answer/2, #{}, Requests),
    Replies = [call(Port, Request) || Request <- Requests],
    true = port_close(Port),
    {length(Requests), oracle:differences(port, Expected, {ok, Replies})}.

%% The reply that a request must get, and the set after it.
-spec answer(term(), #{term() => []}) -> {{ok, term()} | error, #{term() => []}}.
answer({insert, OverBudget}, Set) when byte_size(OverBudget) > 4 bsl 20 -> {error, Set};
answer({insert, Term}, Set) -> sized(Set#{Term => []});
answer({delete, Term}, Set) -> sized(maps:remove(Term, Set));
answer({member, Term}, Set) -> {{ok, is_map_key(Term, Set)}, Set};
answer(to_list, Set) ->
    {{ok, lists:sort(fun(A, B) -> oracle_etf:key_order(A, B) =< 0 end, maps:keys(Set))}, Set};
answer(_, Set) -> {error, Set}.

-spec sized(#{term() => []}) -> {{ok, non_neg_integer()}, #{term() => []}}.
sized(Set) -> {{ok, map_size(Set)}, Set}.

-spec call(port(), term()) -> {ok, term()} | error.
call(Port, Request) ->
    true = port_command(Port, term_to_binary(Request)),
    receive
        {Port, {data, Reply}} ->
            case binary_to_term(Reply) of
                {error, Text} when is_binary(Text) -> error;
                {ok, _} = Result -> Result
            end
    after 30_000 -> error({no_reply, Request})
    end.
