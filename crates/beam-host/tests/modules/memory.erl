%% The memory contract. Each case that takes Megabytes makes about that much garbage, on 32 bits too.
-module(memory).
-export([main/1]).

-spec main([string()]) -> ok.
main([Case, Megabytes]) ->
    io:put_chars("start\n"),
    Steps = list_to_integer(Megabytes) * 256,
    try run(list_to_atom(Case), Steps) of
        ok -> io:put_chars("done\n")
    catch
        Class:Reason -> erlang:display({caught, Class, Reason})
    after
        io:put_chars("after\n")
    end.

%% At least 4 KiB.
-spec garbage(integer()) -> tuple().
garbage(N) -> erlang:make_tuple(1024, N).

-spec times(non_neg_integer(), fun((integer()) -> term())) -> ok.
times(0, _) -> ok;
times(N, Step) -> Step(N), times(N - 1, Step).

-spec upto(non_neg_integer()) -> [pos_integer()].
upto(0) -> [];
upto(N) -> [N | upto(N - 1)].

-spec run(atom(), pos_integer()) -> ok.
run(loop, Steps) ->
    times(Steps, fun(N) -> N = element(7, garbage(N)) end);
run(binaries, Steps) ->
    times(Steps div 16, fun(N) -> 65536 = byte_size(binary:copy(<<N:512>>, 1024)) end);
run(filter, Steps) ->
    [] = [A || A <- upto(Steps div 128), B <- upto(128), element(1, garbage(B)) > 128],
    ok;
run(down, Steps) ->
    Steps = down(Steps),
    ok;
run(up, Steps) ->
    Steps = element(1, up(Steps)),
    ok;
run(errors, Steps) ->
    times(Steps, fun(N) -> try error(garbage(N)) catch error:Payload -> N = element(1, Payload) end end);
run(messages, _) ->
    Echo = spawn_link(fun Echo() -> receive {From, Tuple} -> From ! element(1, Tuple), Echo() end end),
    times(3000, fun(N) -> Echo ! {self(), garbage(N)}, receive N -> ok end end);
run(timeouts, Steps) ->
    times(Steps, fun(N) -> receive never -> ok after min(1, max(0, 4 - N)) -> put(last, garbage(N)) end end);
run(retain, _) ->
    Kept = [binary:copy(<<N:8000>>, 1000) || N <- upto(72)],
    72000000 = iolist_size(Kept),
    ok;
run(mailbox, _) ->
    times(1 bsl 20, fun(N) -> self() ! garbage(N) end);
run(recursion, _) ->
    _ = upto(-1),
    ok;
run(processes, _) ->
    times(1 bsl 26, fun(_) -> spawn(fun() -> receive never -> ok end end) end);
run(own_limit, _) ->
    {_, Monitor} = spawn_opt(fun() -> put(all, [garbage(N) || N <- upto(10000)]) end, [monitor, {max_heap_size, 50000}]),
    receive {'DOWN', Monitor, process, _, Reason} -> killed = Reason, ok end;
run(min_heap, _) ->
    Main = self(),
    Size = fun() -> garbage_collect(), put(used, garbage(0)), element(2, process_info(self(), heap_size)) end,
    spawn_opt(fun() -> Main ! Size() end, [{min_heap_size, 50000}]),
    true = receive Words -> Words >= 50000 end,
    true = Size() < 70000,
    233 = process_flag(min_heap_size, 70000),
    true = Size() >= 70000,
    ok.

-spec down(non_neg_integer()) -> non_neg_integer().
down(0) -> 0;
down(N) -> N = element(1, garbage(N)), 1 + down(N - 1).

-spec up(non_neg_integer()) -> tuple().
up(0) -> garbage(0);
up(N) -> garbage(element(1, up(N - 1)) + 1).
