%% A sieve of processes: each holds one prime, and passes on what that does not divide.
%% It uses only built-in functions, so it runs with no OTP installed.
-module(primes).
-export([main/1]).

-spec main([string()]) -> ok.
main([]) ->
    main(["20000"]);
main([Text]) ->
    Main = self(),
    feed(spawn_link(fun() -> last(Main, 0, none) end), 2, list_to_integer(Text)),
    receive
        {Count, Greatest} when is_integer(Greatest) ->
            io:put_chars([integer_to_list(Count), " primes up to ", Text, "; the last is ", integer_to_list(Greatest), "\n"]);
        {0, none} ->
            io:put_chars("no primes\n")
    end.

-spec feed(pid(), pos_integer(), integer()) -> done.
feed(First, Number, Limit) when Number > Limit -> First ! done;
feed(First, Number, Limit) -> First ! Number, feed(First, Number + 1, Limit).

%% The end of the line. Whatever reaches it is a prime.
-spec last(pid(), non_neg_integer(), pos_integer() | none) -> term().
last(Main, Count, Greatest) ->
    receive
        done -> Main ! {Count, Greatest};
        Prime -> sieve(Prime, spawn_link(fun() -> last(Main, Count + 1, Prime) end))
    end.

-spec sieve(pos_integer(), pid()) -> done.
sieve(Prime, Next) ->
    receive
        done -> Next ! done;
        Number when Number rem Prime =:= 0 -> sieve(Prime, Next);
        Number -> Next ! Number, sieve(Prime, Next)
    end.
