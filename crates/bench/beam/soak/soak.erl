%% A service under steady load, whose memory must stay flat. Every answer is checked, and a wrong one ends the program.
%%
%%     termheap-exec soak.beam RATE [leak]
%%
%% RATE is in requests a second, and 0 is as many as it can. With `leak`, each request leaves a row in a table.
%% It answers each line of its input with `requests processes tables atoms`, and ends with its input.
-module(soak).
-behaviour(supervisor).
-export([main/1, init/1]).

-define(CLIENTS, 8).
%% A client that is early sleeps this many milliseconds more, and then makes several requests in a row.
-define(TICK, 20).

main([Rate | Flags]) ->
    %% Processes crash on purpose.
    ok = logger:set_primary_config(level, none),
    {ok, _} = supervisor:start_link(?MODULE, service),
    {Done, Start} = {counters:new(1, []), now_ms()},
    Leaked = ets:new(leaked, [public]),
    Serve = fun(N) ->
        soak_requests:serve(N),
        Flags =:= ["leak"] andalso ets:insert(Leaked, {N}),
        counters:add(Done, 1, 1)
    end,
    [spawn_link(fun() -> client(N, Serve, list_to_integer(Rate), Start) end) || N <- lists:seq(1, ?CLIENTS)],
    report(Done).

init(service) ->
    Children = [#{id => store, start => {soak_store, start_link, []}},
                #{id => sessions, start => {supervisor, start_link, [{local, soak_sessions}, ?MODULE, sessions]},
                  type => supervisor}],
    %% Nothing here may crash.
    {ok, {#{intensity => 0}, Children}};
init(sessions) ->
    %% A supervisor remembers each restart for a period, so that is short.
    {ok, {#{strategy => simple_one_for_one, intensity => 1000000, period => 1},
          [#{id => session, start => {soak_session, start_link, []}, restart => transient}]}}.

%% Request N is due N / Rate seconds after the start, so a client that was held up catches up.
client(N, Serve, Rate, Start) ->
    Early = if Rate > 0 -> Start + N * 1000 div Rate - now_ms(); true -> 0 end,
    Early > 0 andalso timer:sleep(Early + ?TICK),
    Serve(N),
    %% A stray message would be this program's own leak.
    {messages, []} = process_info(self(), messages),
    client(N + ?CLIENTS, Serve, Rate, Start).

report(Done) ->
    io:get_line("") =:= eof andalso halt(),
    Counts = [erlang:system_info(Item) || Item <- [process_count, ets_count, atom_count]],
    io:format("~w ~w ~w ~w~n", [counters:get(Done, 1) | Counts]),
    report(Done).

now_ms() -> erlang:monotonic_time(millisecond).
