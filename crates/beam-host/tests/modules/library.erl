%% Uses OTP's libraries, and prints what BEAM must print too.
-module(library).
-compile(nowarn_deprecated_function).
-export([main/1, init/1, handle_call/3, handle_cast/2]).

-spec main([string()]) -> term().
main(["lines"]) -> io:format("~w~n", [[io:get_line("") || _ <- "four"]]);
main([]) ->
    logger:set_primary_config(level, none),
    [io:format("~p~n", [Check()]) || Check <- [fun backlog/0, fun supervision/0, fun searches/0, fun others/0,
                                                 fun paging/0, fun prefixes/0, fun contention/0, fun requests/0, fun reach/0]].

%% A call, or a question about a process, takes no more work behind 100,000 messages than behind none.
-spec backlog() -> boolean().
backlog() ->
    {ok, Server} = gen_server:start(?MODULE, server, []),
    Work = fun() ->
        {reductions, Before} = process_info(self(), reductions),
        [begin gen_server:call(Server, N), process_info(Server, heap_size) end || N <- lists:seq(1, 1000)],
        element(2, process_info(self(), reductions)) - Before
    end,
    Work(),
    Alone = Work(),
    [self() ! waiting || _ <- lists:seq(1, 100000)],
    Behind = Work(),
    [receive waiting -> ok end || _ <- lists:seq(1, 100000)],
    %% One look through the backlog for each call would be 100,000,000 steps.
    Behind < Alone + 1000000.

-spec supervision() -> term().
supervision() ->
    {ok, Supervisor} = supervisor:start_link(?MODULE, supervisor),
    {'EXIT', {{{badmatch, 1}, _}, _}} = try gen_server:call(child, crash) catch exit:Reason -> {'EXIT', Reason} end,
    timer:sleep(50),
    {gen_server:call(child, again), supervisor:count_children(Supervisor)}.

-spec searches() -> list().
searches() ->
    Table = ets:new(rows, [ordered_set]),
    ets:insert(Table, [{N, N rem 3, #{square => N * N}} || N <- lists:seq(1, 200)]),
    {First, Rest} = ets:select_reverse(Table, [{{'$1', 0, #{square => '$2'}}, [{'>', '$2', 100}], [{{'$1', {'-', '$2'}}}]}], 2),
    [First, element(1, ets:select_reverse(Rest)), ets:match(Table, {7, '$2', '$1'}), ets:match_object(Table, {'$1', '$1', '_'}),
     ets:select_replace(Table, [{{'$1', 1, '_'}, [], [{{'$1', one}}]}]), ets:select_delete(Table, [{{'_', one}, [], [true]}]),
     ets:select(Table, [{{2, '_', '_'}, [], [{hd, '$_'}]}]), ets:foldl(fun(Row, Sum) -> element(1, Row) + Sum end, 0, Table)].

%% A search that goes on sees the table as it is now.
-spec paging() -> list().
paging() ->
    Table = ets:new(rows, [ordered_set]),
    ets:insert(Table, [{N} || N <- lists:seq(1, 6)]),
    {First, Rest} = ets:match_object(Table, '_', 2),
    ets:delete(Table, 3),
    ets:insert(Table, {4, new}),
    Bag = ets:new(rows, [duplicate_bag]),
    ets:insert(Bag, [{Key, N rem 3} || Key <- [1, 1.0], N <- lists:seq(1, 7)]),
    [First, element(1, ets:match_object(Rest)), ets:select_delete(Bag, [{{'_', 1}, [], [true]}]),
     ets:select_reverse(Bag, [{{1, '$1'}, [], ['$1']}]), ets:lookup(Bag, 1.0), ets:info(Bag, size)].

%% The start of a key narrows a search of an ordered set.
-spec prefixes() -> list().
prefixes() ->
    Table = ets:new(rows, [ordered_set]),
    ets:insert(Table, [{Key} || N <- lists:seq(1, 2000), Key <- [{N}, {N, -1}, {N, 0.0}, {N, a}, {N, b, c}]]),
    Both = [{{{N, '$1'}}, [], [{{N, '$1'}}]} || N <- [9, 7, 9, 7.0, absent]],
    Found = [ets:select(Table, Both), ets:select_reverse(Table, Both), ets:match(Table, {{3, b, '$1'}})],
    {reductions, Before} = process_info(self(), reductions),
    ets:select(Table, Both),
    [element(2, process_info(self(), reductions)) - Before < 10000 | Found].

%% Each row is changed atomically: no increment is lost, and no deletion counts twice.
-spec contention() -> {list(), integer()}.
contention() ->
    Table = ets:new(rows, [public]),
    ets:insert(Table, {count, 0}),
    Step = fun() ->
        ets:select_replace(Table, [{{count, '$1'}, [], [{{count, {'+', '$1', 1}}}]}]),
        length([new || ets:insert_new(Table, {token})]) - ets:select_delete(Table, [{{token}, [], [true]}])
    end,
    Workers = [spawn_monitor(fun() -> exit(lists:sum([Step() || _ <- lists:seq(1, 500)])) end) || _ <- lists:seq(1, 4)],
    Balance = lists:sum([receive {'DOWN', Monitor, _, _, Sum} -> Sum end || {_, Monitor} <- Workers]),
    {ets:tab2list(Table), Balance}.

-spec requests() -> list().
requests() ->
    Request = spawn_request(erlang, exit, [done], [monitor, {reply_tag, started}]),
    Refused = spawn_request(fun self/0, [other]),
    [receive {started, Request, Outcome, _} -> Outcome; {'DOWN', Request, _, _, _} -> early end,
     receive {'DOWN', Request, _, _, Reason} -> Reason end, receive {spawn_reply, Refused, error, Why} -> Why end,
     erpc:call(node(), lists, seq, [1, 3], 60000), is_pid(element(1, erlang:processes_next(erlang:processes_iterator())))].

%% Libraries that call into modules which are mostly left out.
-spec reach() -> list().
reach() ->
    {ok, Tokens, _} = erl_scan:string("self() ! 1, receive 1 -> evaluated end."),
    {ok, Expressions} = erl_parse:parse_exprs(Tokens),
    ok = io:setopts([{encoding, latin1}]),
    [element(2, erl_eval:exprs(Expressions, [])), uri_string:normalize("HTTP://Host:80/a/../b"), file:write(standard_io, "bytes\n"),
     io:put_chars([1000, $\n]), erlang:system_flag(backtrace_depth, 8), nodes([this, known]),
     logger:set_primary_config(level, other), file:read_file(1),
     try erlang:universaltime_to_posixtime({{2021, 2, 29}, {0, 0, 0}}) catch error:Reason -> Reason end,
     try error(own, [], [other]) catch error:own:Trace -> lists:member(other, element(4, hd(Trace))) end].

-spec others() -> list().
others() ->
    Terms = [a, 0, -1, 1 bsl 40, -1 bsl 70, 1.5, "text", [a | b], [300, 1], {1, {}}, <<1, 2>>, <<1, 5:3>>, #{a => 1}, []],
    {ok, _} = timer:apply_after(1, erlang, send, [self(), applied]),
    ok = application:set_env(app, key, 1),
    [[erlang:phash(Term, 1 bsl 32) || Term <- Terms], string:to_integer("-12x"), string:to_float("1.5e3e"),
     receive applied -> applied end, application:get_env(app, key), erlang:system_info(otp_release),
     calendar:system_time_to_universal_time(86400, second), erlang:fun_info(fun lists:sort/1), rand:uniform_s(9, rand:seed_s(exsss, 1)) =/= 0].

-spec init(server | supervisor) -> {ok, term()}.
init(server) -> {ok, 1};
init(supervisor) -> {ok, {#{}, [#{id => child, start => {gen_server, start_link, [{local, child}, ?MODULE, server, []]}}]}}.

-spec handle_call(term(), gen_server:from(), integer()) -> {reply, term(), integer()}.
handle_call(crash, _, State) -> 0 = State;
handle_call(Request, _, State) -> {reply, Request, State}.

-spec handle_cast(term(), integer()) -> {noreply, integer()}.
handle_cast(_, State) -> {noreply, State}.
