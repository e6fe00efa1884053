%% The group `threads': many processes, with a share of the work for each scheduler.
-module(matrix_threads).
-export([prepare/3]).

-define(WORK, 100000).
-define(BROOD, 100).

%% The second name says only how our side runs its processes.
-spec prepare(atom(), atom(), pos_integer()) -> matrix:pass().
prepare(Workload, _, Size) ->
    Threads = erlang:system_info(schedulers_online),
    fun() -> total(start(Workload, Size, Threads, self()), 0) end.

%% Returns how many processes will report to `Top'.
-spec start(atom(), pos_integer(), pos_integer(), pid()) -> pos_integer().
start(pairs, Pairs, Threads, Top) ->
    Rounds = ?WORK div Pairs,
    length(spawn_many(Threads * Pairs, fun() -> ping(spawn(fun() -> pong(Rounds) end), Rounds, 0, Top) end));
start('fan-in', Senders, Threads, Top) ->
    Receiver = spawn(fun() -> sink(Threads * ?WORK, Top) end),
    _ = spawn_many(Threads * Senders, fun() -> stream([Receiver], ?WORK div Senders) end),
    1;
start('fan-out', Receivers, Threads, Top) ->
    length(spawn_many(Threads, fun() -> fan_out(Receivers, Top) end));
start(spawn, Children, Threads, Top) ->
    length(spawn_many(Threads, fun() -> breed(Children div ?BROOD, 0, Top) end)).

-spec spawn_many(pos_integer(), fun(() -> term())) -> [pid()].
spawn_many(Count, Run) -> [spawn(Run) || _ <- lists:seq(1, Count)].

-spec total(non_neg_integer(), integer()) -> integer().
total(0, Sum) -> Sum;
total(Left, Sum) -> receive {From, Number} when is_pid(From) -> total(Left - 1, Sum + Number) end.

-spec sink(pos_integer(), pid()) -> term().
sink(Messages, To) -> To ! {self(), total(Messages, 0)}.

-spec ping(pid(), non_neg_integer(), integer(), pid()) -> term().
ping(_, 0, Sum, Top) ->
    Top ! {self(), Sum};
ping(Server, Number, Sum, Top) ->
    Server ! {self(), Number},
    receive {_, Reply} -> ping(Server, Number - 1, Sum + Reply, Top) end.

-spec pong(non_neg_integer()) -> ok.
pong(0) -> ok;
pong(Left) -> receive {From, Number} -> From ! {self(), Number + 1}, pong(Left - 1) end.

-spec stream([pid()], non_neg_integer()) -> ok.
stream(_, 0) -> ok;
stream(Receivers, Number) -> send_each(Receivers, Number), stream(Receivers, Number - 1).

-spec send_each([pid()], integer()) -> ok.
send_each([], _) -> ok;
send_each([Receiver | Rest], Number) -> Receiver ! {self(), Number}, send_each(Rest, Number).

-spec fan_out(pos_integer(), pid()) -> term().
fan_out(Receivers, Top) ->
    {Self, Rounds} = {self(), ?WORK div Receivers},
    stream(spawn_many(Receivers, fun() -> sink(Rounds, Self) end), Rounds),
    sink(Receivers, Top).

-spec breed(non_neg_integer(), integer(), pid()) -> term().
breed(0, Sum, Top) -> Top ! {self(), Sum};
breed(Left, Sum, Top) -> brood(?BROOD, self()), breed(Left - 1, total(?BROOD, Sum), Top).

-spec brood(non_neg_integer(), pid()) -> ok.
brood(0, _) -> ok;
brood(Number, Parent) -> spawn(fun() -> Parent ! {self(), Number} end), brood(Number - 1, Parent).
