%% Runs random scripts of links, monitors, aliases, names and priority messages on OTP's processes
%% and on those of the example `script', and compares what each step returns.
-module(oracle_signals).
-export([check/0]).

-define(SCRIPTS, 1500).
-define(STEPS, 60).
-define(ACTORS, 4).

%% An actor's number, and the name and the arguments of what it does.
-type step() :: {non_neg_integer(), [term(), ...]}.
%% The actors, and the result of each step so far.
-type trace() :: {[pid()], [term()]}.

-spec check() -> oracle:outcome().
check() ->
    _ = rand:seed(exsss, 29),
    Port = open_port({spawn_executable, oracle:setting("SCRIPT")}, [binary, {packet, 4}]),
    %% The actors have high priority, so on one scheduler all that a step sets off is over before the next.
    Schedulers = erlang:system_flag(schedulers_online, 1),
    Failures = lists:append([compare(Port, script()) || _ <- lists:seq(1, ?SCRIPTS)]),
    _ = erlang:system_flag(schedulers_online, Schedulers),
    true = port_close(Port),
    {?SCRIPTS * (?STEPS + ?ACTORS), Failures}.

-spec script() -> [step()].
script() ->
    Add = fun(_, Steps) -> Steps ++ [{rand:uniform(?ACTORS) - 1, operation(Steps)}] end,
    lists:foldl(Add, [], lists:seq(1, ?STEPS)) ++ [{N, [look]} || N <- lists:seq(0, ?ACTORS - 1)].

-spec pick([Item, ...]) -> Item.
pick(Items) -> lists:nth(rand:uniform(length(Items)), Items).

%% `{N}' stands for the reference that step N made.
-spec operation([step()]) -> [term(), ...].
operation([]) ->
    [trap, true];
operation(Before) ->
    Made = [{N} || {N, {_, [Op | _]}} <- lists:enumerate(0, Before), Op =:= monitor orelse Op =:= alias],
    Reference = pick([{0} | lists:sublist(lists:reverse(Made), 5)]),
    {Actor, Name, Flag} = {rand:uniform(?ACTORS) - 1, pick([first, second]), pick([true, false])},
    Reason = pick([normal, normal, kill, other, {error, [1.5]}]),
    Alias = pick([none, explicit_unalias, demonitor, reply_demonitor]),
    Often = [
        [trap, pick([true, true, true, false])],
        [link, Actor, Flag],
        [monitor, pick([Actor, Actor, Name]), pick(['DOWN', {tag}]), Alias, Flag],
        [alias, pick([explicit_unalias, reply]), pick([true, true, false])],
        [send, pick([Actor, Name]), length(Before), Flag],
        [send, Reference, length(Before), Flag],
        [send, Reference, length(Before), true]
    ],
    Seldom = [
        [unlink, Actor], [demonitor, Reference], [flush, Reference], [unalias, Reference], [look],
        [register, Name], [unregister, Name], [whereis, Name],
        [exit_signal, pick([Actor, Reference]), Reason, Flag],
        pick([[exit, Reason], [register, undefined], [demonitor, Reference]])
    ],
    pick(pick([Often, Seldom])).

%% The first step whose results differ, with all the steps up to it.
-spec compare(port(), [step()]) -> [term()].
compare(Port, Steps) ->
    true = port_command(Port, term_to_binary({?ACTORS, Steps})),
    Ours = receive {Port, {data, Reply}} -> binary_to_term(Reply) after 30_000 -> error(no_reply) end,
    Pairs = lists:enumerate(lists:zip(neutral(run(Steps)), neutral(Ours))),
    Differences = [
        {{otp, Otp}, {ours, Own}, lists:reverse(lists:sublist(Steps, N))}
     || {N, {Otp, Own}} <- Pairs, Otp =/= Own
    ],
    lists:sublist(Differences, 1).

-spec run([step()]) -> trace().
run(Steps) ->
    Pids = [spawn_opt(fun serve/0, [{priority, high}]) || _ <- lists:seq(1, ?ACTORS)],
    Results = lists:foldl(fun(Step, Done) -> Done ++ [step(Step, {Pids, Done})] end, [], Steps),
    lists:foreach(fun(Pid) -> exit(Pid, kill) end, Pids),
    erlang:yield(),
    {Pids, Results}.

-spec step(step(), trace()) -> term().
step({Actor, Operation}, {Pids, _} = Trace) ->
    Pid = lists:nth(Actor + 1, Pids),
    Pid ! {perform, self(), Operation, Trace},
    erlang:yield(),
    Result = receive {performed, Own} -> Own after 0 -> dead end,
    case is_process_alive(Pid) of true -> Result; false -> dead end.

-spec serve() -> no_return().
serve() ->
    receive
        {perform, From, Operation, Trace} ->
            From ! {performed, try perform(Operation, Trace) catch error:Reason -> Reason end},
            serve()
    end.

-spec perform([term(), ...], trace()) -> term().
perform([exit, Reason], _) -> exit(Reason);
perform([trap, Trap], _) -> process_flag(trap_exit, Trap);
perform([link, Other, Priority], Trace) -> ok(link(find(Other, Trace), priority(Priority)));
perform([unlink, Other], Trace) -> ok(unlink(find(Other, Trace)));
perform([monitor, Target, Tag, Alias, Priority], Trace) ->
    Options = [{tag, Tag} | [{alias, Alias} || Alias =/= none]] ++ priority(Priority),
    monitor(process, find(Target, Trace), Options);
perform([demonitor, Step], Trace) -> demonitor(find(Step, Trace), [info]);
perform([flush, Step], Trace) -> ok(demonitor(find(Step, Trace), [flush]));
perform([alias, Mode, Priority], _) -> alias([Mode | priority(Priority)]);
perform([unalias, Step], Trace) -> unalias(find(Step, Trace));
perform([send, To, Message, Priority], Trace) -> erlang:send(find(To, Trace), Message, priority(Priority));
perform([exit_signal, To, Reason, Priority], Trace) ->
    ok(erlang:exit_signal(find(To, Trace), Reason, priority(Priority)));
perform([register, Name], _) -> ok(register(Name, self()));
perform([unregister, Name], _) -> ok(unregister(Name));
perform([whereis, Name], _) -> whereis(Name);
perform([look], _) ->
    Messages = drain(),
    [{_, Links}, {_, Monitors}, {_, Watchers}] = process_info(self(), [links, monitors, monitored_by]),
    {Messages, Links, length(Monitors), Watchers}.

-spec ok(true) -> ok.
ok(true) -> ok.

-spec priority(boolean()) -> [priority].
priority(Asked) -> [priority || Asked].

-spec drain() -> [term()].
drain() -> receive Message -> [Message | drain()] after 0 -> [] end.

-spec find(non_neg_integer() | atom() | {non_neg_integer()}, trace()) -> pid() | atom() | reference().
find(Actor, {Pids, _}) when is_integer(Actor) -> lists:nth(Actor + 1, Pids);
find({Step}, {_, Results}) ->
    case lists:nth(Step + 1, Results) of Made when is_reference(Made) -> Made; _ -> make_ref() end;
find(Name, _) -> Name.

%% The results with numbers for pids and references, and with what has no defined order sorted.
-spec neutral(trace()) -> [term()].
neutral({Pids, Results}) ->
    Names = maps:merge(
        #{Pid => {pid, N} || {N, Pid} <- lists:enumerate(0, Pids)},
        #{Made => {ref, N} || {N, Made} <- lists:enumerate(0, Results), is_reference(Made)}
    ),
    Order = fun
        ({Messages, Links, Monitors, Watchers}) ->
            {sort_notices(Messages), lists:sort(Links), Monitors, lists:sort(Watchers)};
        (Other) -> Other
    end,
    [Order(rename(Result, Names#{node() => node, termheap@nohost => node})) || Result <- Results].

-spec rename(term(), #{term() => term()}) -> term().
rename(List, Names) when is_list(List) -> [rename(Item, Names) || Item <- List];
rename(Tuple, Names) when is_tuple(Tuple) -> list_to_tuple(rename(tuple_to_list(Tuple), Names));
rename(Term, Names) -> maps:get(Term, Names, Term).

%% One end can send several notices, in any order. The other messages are integers.
-spec sort_notices([term()]) -> [term()].
sort_notices(Messages) ->
    case lists:splitwith(fun is_tuple/1, Messages) of
        {Notices, []} -> lists:sort(Notices);
        {Notices, [Number | Rest]} -> lists:sort(Notices) ++ [Number | sort_notices(Rest)]
    end.
