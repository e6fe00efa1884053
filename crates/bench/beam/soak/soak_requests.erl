%% What the clients ask for. Each request checks its answers, and keeps nothing but what the store bounds.
-module(soak_requests).
-export([serve/1, scaled/2]).

%% Long enough for a machine that stalls.
-define(PATIENCE, 60000).

%% Their number is odd, so that each client makes every kind.
serve(N) ->
    Kinds = {fun store/1, fun session/1, fun workers/1, fun timers/1, fun rows/1, fun tables/1, fun binaries/1,
             fun settings/1, fun code/1},
    (element(N rem tuple_size(Kinds) + 1, Kinds))(N).

%% No key comes twice. A tenth of the values hold a binary too large for a heap.
store(N) ->
    Key = {user, integer_to_binary(N)},
    Value = #{name => name(N), score => N / 3, big => N bsl 70, greet => fun() -> N end,
              body => body(N, if N rem 10 =:= 0 -> 1000; true -> 4 end)},
    ok = call(soak_store, {put, Key, Value}),
    %% The others may have pushed it out already.
    [Value = Found || {_, Found} <- ets:lookup(soak_values, Key)].

session(N) ->
    Name = list_to_atom("session_" ++ integer_to_list(N rem 512)),
    {ok, First} = supervisor:start_child(soak_sessions, [Name, self()]),
    First = started(),
    N = call(Name, {add, N}),
    {'EXIT', {timeout, _}} = attempt(fun() -> gen_server:call(Name, hold, N rem 2) end),
    ok = call(Name, release),
    Last = case N rem 5 of
        0 -> {'EXIT', {{badarith, [_ | _]}, _}} = attempt(fun() -> call(Name, {divide, 0}) end), started();
        _ -> 1 = call(Name, {divide, N}), First
    end,
    Last = whereis(Name),
    Watch = monitor(process, Name),
    gen_server:cast(Name, stop),
    normal = down(Watch).

%% A leader with linked workers. It answers, or is taken down by one that crashes, or is killed with its mail unread.
workers(N) ->
    Lead = fun() ->
        Me = self(),
        Work = fun(I) -> Me ! {I, lists:sum(lists:seq(1, 100)) * I div (N rem 5)} end,
        [spawn_link(fun() -> Work(I) end) || I <- lists:seq(1, 4)],
        N rem 5 =:= 1 andalso timer:sleep(infinity),
        exit({sum, lists:sum([receive {I, Part} -> Part end || I <- lists:seq(1, 4)])})
    end,
    {Leader, Watch} = spawn_monitor(Lead),
    gen_server:cast(soak_store, {watch, Leader}),
    case N rem 5 of
        0 -> {badarith, _} = down(Watch);
        1 -> Leader ! body(N, 100), exit(Leader, kill), killed = down(Watch);
        By -> Sum = lists:sum([5050 * I div By || I <- lists:seq(1, 4)]), {sum, Sum} = down(Watch)
    end.

%% Also links, monitors and aliases between processes that stay.
timers(N) ->
    Far = erlang:send_after(3600000, self(), body(N, 100)),
    Near = erlang:start_timer(N rem 2, self(), N),
    {Store, Alias} = {whereis(soak_store), alias()},
    Watch = monitor(process, Store),
    link(Store),
    N = call(Store, {apply, fun() -> Alias ! {Alias, N}, N end}),
    receive {Alias, Echo} -> N = Echo after ?PATIENCE -> error(no_echo) end,
    true = unlink(Store) andalso unalias(Alias) andalso demonitor(Watch, [info]),
    receive {timeout, Near, Sent} -> N = Sent after ?PATIENCE -> error(no_timer) end,
    true = erlang:cancel_timer(Far) > 0.

%% Keys that come and go in tables that stay.
rows(N) ->
    Keys = [{N, I} || I <- lists:seq(1, 8)],
    ets:insert(soak_events, [{Key, name(N)} || Key <- Keys]),
    ets:insert(soak_tags, [{N, Key} || Key <- Keys]),
    {N, 2} = ets:next(soak_events, {N, 1}),
    Keys = lists:sort(ets:select(soak_tags, [{{N, '$1'}, [], ['$1']}])),
    [[{Key, _}] = ets:take(soak_events, Key) || {_, Key} <- ets:take(soak_tags, N)],
    false = ets:member(soak_events, {N, 8}).

%% A table is deleted, or ends with its owner, or goes to its heir.
tables(N) ->
    Fill = fun(Options) ->
        Table = ets:new(name(N), [lists:nth(N rem 7 rem 3 + 1, [set, ordered_set, bag]) | Options]),
        ets:insert(Table, [{I, body(N, I)} || I <- lists:seq(1, 20)]),
        210 = ets:foldl(fun({_, Body}, Words) -> Words + byte_size(Body) div 8 end, 0, Table),
        Table
    end,
    Own = Fill([]),
    ets:delete(Own),
    undefined = ets:info(Own, size),
    {_, Watch} = spawn_monitor(fun() -> Fill([{heir, whereis(soak_store), 20} || N rem 5 < 2]) end),
    normal = down(Watch).

%% One grows by appending. Now and then one is large, and a slice of it goes to the store's process.
binaries(N) ->
    Grown = lists:foldl(fun(I, Bytes) -> <<Bytes/binary, (N + I):64>> end, <<>>, lists:seq(1, 200)),
    Sum = 200 * N + 20100,
    Sum = lists:sum([Word || <<Word:64>> <= Grown]),
    <<_:64, Slice:800/binary, _/binary>> = binary:copy(Grown, if N rem 50 =:= 0 -> 200; true -> 2 end),
    Check = erlang:crc32(Slice),
    Check = call(soak_store, {apply, fun() -> erlang:crc32(Slice) end}),
    Term = {name(N), Slice, make_ref(), self(), #{N => [N / 7]}},
    Term = binary_to_term(term_to_binary(Term, [compressed || N rem 50 =:= 1])).

%% A persistent term is replaced while this process and the store's hold older values.
settings(N) ->
    Key = {?MODULE, self()},
    Value = #{version => N, hosts => [name(N + I) || I <- lists:seq(1, 20)], secret => body(N, 50)},
    persistent_term:put(Key, Value),
    Value = call(soak_store, {apply, fun() -> persistent_term:get(Key) end}),
    put(settings, persistent_term:get(Key)),
    persistent_term:put({?MODULE, N}, N),
    true = persistent_term:erase({?MODULE, N}).

%% Code that is found by name, code that is missing, funs from bytes, and text that is evaluated.
%% `termheap-exec` never replaces a module, so none is loaded twice.
code(N) ->
    {module, ?MODULE} = code:ensure_loaded(?MODULE),
    Triple = 3 * N,
    Funs = [erlang:make_fun(?MODULE, list_to_atom("scaled"), 2), fun(X, By) -> X * By + N - X end],
    [Triple = Fun(N, 3) || Fun <- binary_to_term(term_to_binary(Funs))],
    {'EXIT', {undef, _}} = attempt(fun() -> apply(?MODULE, name(N), [N]) end),
    {ok, Tokens, _} = erl_scan:string(lists:flatten(io_lib:format("(fun(X) -> {~w, X * 3} end)(~w).", [name(N), N]))),
    {ok, Expressions} = erl_parse:parse_exprs(Tokens),
    Expected = {name(N), Triple},
    {value, Expected, _} = erl_eval:exprs(Expressions, #{}).

scaled(X, By) -> X * By.

%% Atoms are never freed, so there are only so many.
name(N) -> binary_to_atom(<<"name_", (integer_to_binary(N rem 1000))/binary>>).

body(N, Words) -> binary:copy(<<N:64>>, Words).

call(Server, Request) -> gen_server:call(Server, Request, ?PATIENCE).

attempt(Fun) -> try Fun() catch exit:Why -> {'EXIT', Why}; error:Why:Trace -> {'EXIT', {Why, Trace}} end.

started() -> receive {started, Pid} -> Pid after ?PATIENCE -> error(not_started) end.

down(Watch) -> receive {'DOWN', Watch, process, _, Why} -> Why after ?PATIENCE -> error(still_alive) end.
