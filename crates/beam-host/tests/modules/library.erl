%% Uses OTP's libraries, and prints what BEAM must print too.
-module(library).
-compile(nowarn_deprecated_function).
-export([main/1, init/1, handle_call/3, handle_cast/2]).

-spec main([string()]) -> term().
main([]) ->
    logger:set_primary_config(level, none),
    [io:format("~p~n", [Check()]) || Check <- [fun backlog/0, fun supervision/0, fun searches/0, fun others/0]].

%% A call takes no more work behind 100,000 messages than behind none.
-spec backlog() -> boolean().
backlog() ->
    {ok, Server} = gen_server:start(?MODULE, server, []),
    Work = fun() ->
        {reductions, Before} = process_info(self(), reductions),
        [gen_server:call(Server, N) || N <- lists:seq(1, 1000)],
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
