%% Checks of built-in functions, with no module of OTP. `cargo xtask oracle` runs them on BEAM too.
-module(builtins).
-export([main/1, woken/1]).

-define(FAILS(Reason, Call), Reason = try Call of _ -> no_error catch error:Reason -> Reason end).

-spec main([string()]) -> term().
main(["fail"]) -> 1 = length(get()) + 2;
main(["halt"]) -> io:put_chars("before\n"), halt(42);
main(["port"]) -> open_port({spawn, "true"}, []);
main(["linked"]) -> spawn_link(fun() -> exit(broken) end), receive after infinity -> ok end;
main([]) -> [Check() || Check <- [fun signals/0, fun receives/0, fun operators/0, fun fairness/0,
                                  fun timers/0, fun inspection/0, fun refusals/0, fun tables/0, fun terms/0]],
            io:put_chars("ok\n").

-spec next() -> term().
next() -> receive Message -> Message after 60000 -> timeout end.

-spec signals() -> term().
signals() ->
    process_flag(trap_exit, true),
    Linked = spawn_link(fun() -> exit(why) end),
    {'EXIT', Linked, why} = next(),
    register(trapper, self()),
    [{registered_name, trapper}, {trap_exit, true}] = process_info(self(), [registered_name, trap_exit]),
    true = process_flag(trap_exit, false),
    ?FAILS(noproc, link(Linked)),
    ?FAILS(badarg, nobody ! hello),
    {Own, Monitor} = spawn_monitor(fun() -> exit(self(), normal), exit(survived) end),
    {'DOWN', Monitor, process, Own, normal} = next(),
    Alias = alias([reply]),
    Alias ! first,
    Alias ! second,
    self() ! third,
    [first, third] = [next(), next()],
    Sleeper = spawn(erlang, hibernate, [?MODULE, woken, [self()]]),
    Hibernating = {current_function, {erlang, hibernate, 3}},
    Wait = fun Again(Tries) when Tries > 0 ->
        receive after 5 -> process_info(Sleeper, current_function) =:= Hibernating orelse Again(Tries - 1) end
    end,
    Wait(10000),
    Sleeper ! wake,
    {woken, wake} = next().

%% However a receive ends, the next one starts at the oldest message.
-spec receives() -> term().
receives() ->
    Ends = [fun() -> receive other -> no after 0 -> ok end end,
            fun() -> receive other -> no after 1 -> ok end end,
            fun() -> receive other -> no after length(get()) -> ok end end,
            fun() -> receive after 0 -> ok end end,
            fun() -> try receive other -> no after get(nothing) -> no end catch error:timeout_value -> ok end end,
            fun() -> Ref = make_ref(), receive Ref -> no after 0 -> ok end end,
            fun() -> self() ! other, receive other -> ok end end],
    [begin self() ! kept, ok = End(), kept = receive Message -> Message after 0 -> lost end end || End <- Ends].

%% What is translated inline agrees with the function of its name.
-spec operators() -> term().
operators() ->
    Inline = [{'not', fun([A, _]) -> not A end, 1}, {abs, fun([A, _]) -> abs(A) end, 1}, {'and', fun([A, B]) -> A and B end, 2},
              {'or', fun([A, B]) -> A or B end, 2}, {'xor', fun([A, B]) -> A xor B end, 2}],
    Terms = [true, false, other, 0, -3, 3, -1.5, -(1 bsl 27), -(1 bsl 59), -(1 bsl 70)],
    Outcome = fun(Call) -> try Call() catch error:Reason:Trace -> {Reason, element(2, hd(Trace))} end end,
    [begin
         Expected = Outcome(fun() -> apply(erlang, Name, case Arity of 1 -> [A]; 2 -> [A, B] end) end),
         Expected = Outcome(fun() -> Operate([A, B]) end)
     end || {Name, Operate, Arity} <- Inline, A <- Terms, B <- Terms].

-spec woken(pid()) -> term().
woken(Parent) -> Parent ! {woken, next()}.

%% A busy process starves no timer, and can be killed.
-spec fairness() -> term().
fairness() ->
    {Busy, Monitor} = spawn_monitor(fun Spin() -> Spin() end),
    receive after 5 -> exit(Busy, kill) end,
    {'DOWN', Monitor, process, Busy, killed} = next().

-spec timers() -> term().
timers() ->
    Late = erlang:send_after(600000, self(), late),
    Soon = erlang:start_timer(1, self(), soon),
    {timeout, Soon, soon} = next(),
    true = erlang:cancel_timer(Late) > 500000,
    [false, false] = [erlang:read_timer(Timer) || Timer <- [Late, Soon]],
    %% They fire by their deadlines, and then in the order of their starts.
    Order = [{Delay, N} || Delay <- [0, 1, 2], N <- "abcdefghijklmnop"],
    [erlang:send_after(Delay, self(), Message) || {Delay, _} = Message <- Order],
    Order = [next() || _ <- Order],
    Deadline = erlang:monotonic_time(millisecond) + 2,
    [erlang:send_after(Deadline, self(), Message, [{abs, true}]) || Message <- Order],
    Order = [next() || _ <- Order],
    {Brief, Monitor} = spawn_monitor(fun next/0),
    Orphan = erlang:send_after(600000, Brief, late),
    Brief ! stop,
    {'DOWN', Monitor, process, Brief, normal} = next(),
    false = erlang:read_timer(Orphan).

-spec refusals() -> term().
refusals() ->
    [badarg = try apply(Module, Name, Arguments) of _ -> {Name, Arguments} catch error:Reason -> Reason end
     || {Module, Name, Arguments} <- [
        {erlang, spawn_monitor, [fun abs/1]}, {erlang, spawn_opt, [fun self/0, [{sensitive, true}]]},
        {erlang, process_info, [self(), save_calls]}, {erlang, process_flag, [max_heap_size, #{size => 0, kill => 1}]},
        {erlang, garbage_collect, [self(), [other]]}, {erlang, send_after, [1 bsl 62, self(), late]},
        {erlang, check_old_code, [1]}, {erlang, external_size, [1, [other]]}, {ets, setopts, [absent, []]},
        {os, putenv, ["NAME", [0]]}]],
    noconnect = erlang:send({name, other@node}, lost, [noconnect]),
    true = is_reference(monitor(time_offset, clock_service)).

-spec whereabouts() -> {current_function, mfa()}.
whereabouts() -> process_info(self(), current_function).

-spec inspection() -> term().
inspection() ->
    Main = self(),
    Other = spawn(fun() -> put(key, value), Main ! ready, receive stop -> Main ! next() end end),
    ready = next(),
    Other ! one,
    Other ! two,
    [{messages, [one, two]}, {dictionary, [{key, value}]}, {parent, Main}] = process_info(Other, [messages, dictionary, parent]),
    Other ! stop,
    one = next(),
    {current_function, {?MODULE, whereabouts, 0}} = whereabouts(),
    {current_function, {?MODULE, inspection, 0}} = process_info(Main, current_function),
    try binary_to_atom(get(absent)) catch error:badarg:Trace -> [{erlang, binary_to_atom, [undefined | _], _} | _] = Trace end.

-spec tables() -> term().
tables() ->
    Main = self(),
    Owner = spawn(fun() ->
        ets:insert(ets:new(counts, [named_table, ordered_set, {heir, Main, left}]), [{b, 1}, {a, 2}]),
        Main ! ready,
        next()
    end),
    ready = next(),
    [a, b, '$end_of_table'] = [ets:first(counts), ets:next(counts, a), ets:next(counts, b)],
    ?FAILS(badarg, ets:insert(counts, {c, 3})),
    Owner ! stop,
    {'ETS-TRANSFER', counts, Owner, left} = next(),
    [6, 0] = ets:update_counter(counts, b, [{2, 5}, {2, 5, 10, 0}]),
    true = ets:delete(counts),
    undefined = ets:info(counts).

-spec terms() -> term().
terms() ->
    Main = self(),
    Term = {Main, make_ref(), fun(X) -> {X, Main} end, fun erlang:abs/1, #{1.5 => <<1:3>>}},
    Term = binary_to_term(term_to_binary(Term, [compressed])),
    Main = list_to_pid(pid_to_list(Main)),
    [<<"text">>, <<"text">>] = [zlib:gunzip(zlib:gzip("text")), zlib:unzip(zlib:zip("text"))],
    ?FAILS(data_error, zlib:uncompress(<<"text">>)),
    16#cbf43926 = erlang:crc32(erlang:crc32("1234"), "56789"),
    <<16#900150983cd24fb0d6963f7d28e17f72:128>> = erlang:md5_final(erlang:md5_update(erlang:md5_init(), "abc")).
