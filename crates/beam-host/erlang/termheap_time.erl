%% Timers, dates and timestamps.
-module(termheap_time).
-include("stand_ins.hrl").

%% The seconds from year 0 to 1970.
-define(EPOCH, 62167219200).

'erlang:send_after'(Time, To, Message) -> ?OR_BADARG(start(make_ref(), Time, To, Message, []), [Time, To, Message]).
'erlang:send_after'(Time, To, Message, Options) ->
    ?OR_BADARG(start(make_ref(), Time, To, Message, Options), [Time, To, Message, Options]).
'erlang:start_timer'(Time, To, Message) ->
    Timer = make_ref(),
    ?OR_BADARG(start(Timer, Time, To, {timeout, Timer, Message}, []), [Time, To, Message]).
'erlang:start_timer'(Time, To, Message, Options) ->
    Timer = make_ref(),
    ?OR_BADARG(start(Timer, Time, To, {timeout, Timer, Message}, Options), [Time, To, Message, Options]).

-spec start(reference(), integer(), pid() | atom(), term(), list()) -> reference().
start(Timer, Time, To, Message, Options) when is_integer(Time) ->
    case flags(Options, #{abs => false}) of
        #{abs := true} -> termheap:start_timer(Timer, max(Time, 0), true, To, Message);
        #{abs := false} -> termheap:start_timer(Timer, Time, false, To, Message)
    end.

-spec flags([{atom(), boolean()}], map()) -> map().
flags([{Name, Value} | Rest], Flags) when is_boolean(Value) -> flags(Rest, Flags#{Name := Value});
flags([], Flags) -> Flags.

'erlang:read_timer'(Timer) -> termheap:read_timer(Timer, false).
'erlang:read_timer'(Timer, Options) ->
    ?OR_BADARG(answer(read_timer, Timer, flags(Options, #{async => false})), [Timer, Options]).
'erlang:cancel_timer'(Timer) -> termheap:read_timer(Timer, true).
'erlang:cancel_timer'(Timer, Options) ->
    ?OR_BADARG(answer(cancel_timer, Timer, flags(Options, #{async => false, info => true})), [Timer, Options]).

-spec answer(read_timer | cancel_timer, reference(), map()) -> non_neg_integer() | false | ok.
answer(What, Timer, Flags) ->
    Left = termheap:read_timer(Timer, What =:= cancel_timer),
    case Flags of
        #{info := false} -> ok;
        #{async := true} -> self() ! {What, Timer, Left}, ok;
        #{} -> Left
    end.

%% There is no kernel supervisor to start it.
'timer:do_start'() ->
    case gen_server:start({local, timer_server}, timer, [], []) of
        {error, {already_started, Pid}} -> {ok, Pid};
        Started -> Started
    end.

'erlang:unique_integer'(Modifiers) ->
    ?OR_BADARG([] = [Modifier || Modifier <- Modifiers, Modifier =/= positive, Modifier =/= monotonic], [Modifiers]),
    erlang:unique_integer().

'erlang:timestamp'() -> timestamp(erlang:system_time(microsecond)).
'os:timestamp'() -> timestamp(os:system_time(microsecond)).
'erlang:now'() -> now_after(erlang:system_time(microsecond)).

%% Two calls in a row never give the same.
-spec now_after(integer()) -> erlang:timestamp().
now_after(Start) -> case erlang:system_time(microsecond) of Start -> now_after(Start); Now -> timestamp(Now) end.

-spec timestamp(integer()) -> erlang:timestamp().
timestamp(Micros) -> {Micros div 1000000000000, Micros div 1000000 rem 1000000, Micros rem 1000000}.

'erlang:universaltime'() -> 'erlang:posixtime_to_universaltime'(erlang:system_time(second)).
'erlang:localtime'() -> 'erlang:universaltime_to_localtime'('erlang:universaltime'()).
'erlang:date'() -> element(1, 'erlang:localtime'()).
'erlang:time'() -> element(2, 'erlang:localtime'()).
'erlang:posixtime_to_universaltime'(Seconds) -> ?OR_BADARG(calendar:gregorian_seconds_to_datetime(Seconds + ?EPOCH), [Seconds]).
'erlang:universaltime_to_posixtime'(Time) ->
    ?OR_BADARG(begin true = calendar:valid_date(element(1, Time)), calendar:datetime_to_gregorian_seconds(Time) - ?EPOCH end, [Time]).
'erlang:universaltime_to_localtime'(Time) ->
    Seconds = 'erlang:universaltime_to_posixtime'(Time),
    'erlang:posixtime_to_universaltime'(Seconds + termheap:zone_offset(Seconds)).
'erlang:localtime_to_universaltime'(Time, IsSummer) ->
    Seconds = 'erlang:universaltime_to_posixtime'(Time),
    %% Summer time is the greatest offset of the year around it.
    Offsets = [termheap:zone_offset(Seconds + Days * 86400) || Days <- [-120, 0, 120]],
    Offset = case IsSummer of
        true -> lists:max(Offsets);
        false -> lists:min(Offsets);
        undefined -> termheap:zone_offset(Seconds - termheap:zone_offset(Seconds));
        _ -> error(badarg, [Time, IsSummer])
    end,
    'erlang:posixtime_to_universaltime'(Seconds - Offset).
