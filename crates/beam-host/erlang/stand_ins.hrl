%% A function named 'm:f' stands in for m:f, and has the specification that OTP gives that.
%% The module `termheap` is the host's own built-in functions.
-compile([export_all, nowarn_export_all]).

%% The value of Body, where any error is a bad argument of the function that this is in.
-define(OR_BADARG(Body, Arguments), try Body catch error:_ -> erlang:error(badarg, Arguments) end).
