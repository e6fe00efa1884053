%% The compiled modules that the tests of beam-load read: they are what their source compiles to, and
%% their checks pass on OTP.
-module(oracle_beam).
-export([check/0, write/0]).

-define(FOLDER, "crates/beam-load/tests/modules").

-spec check() -> oracle:outcome().
check() ->
    Results = lists:flatmap(fun check/1, compiled()),
    {length(Results), [Result || {_, _, Outcome} = Result <- Results, Outcome =/= ok]}.

-spec write() -> ok.
write() ->
    lists:foreach(fun({Path, Beam}) -> ok = file:write_file(Path, Beam) end, compiled()).

-spec check({file:filename(), binary()}) -> [{file:filename(), atom(), term()}].
check({Path, Beam}) ->
    {ok, Stored} = file:read_file(Path),
    Current = beam_lib:md5(Beam) =:= beam_lib:md5(Stored) andalso ok,
    code:purge(pure),
    {module, pure} = code:load_binary(pure, Path, Stored),
    [{Path, is_current, Current}
     | [{Path, Name, try pure:Name() catch Class:Reason -> {Class, Reason} end}
        || {Name, 0} <- pure:module_info(exports), lists:prefix("check_", atom_to_list(Name))]].

-spec compiled() -> [{file:filename(), binary()}].
compiled() ->
    Plain = [compressed, compressed_literals, no_long_atoms, no_copt, no_ssa_opt, no_bsm_opt],
    [{filename:join(?FOLDER, Name), compile(Options)}
     || {Name, Options} <- [{"pure.beam", []}, {"pure-plain.beam", Plain}]].

-spec compile([atom()]) -> binary().
compile(Options) ->
    Source = filename:join(?FOLDER, "pure.erl"),
    {ok, pure, Beam} = compile:file(Source, [binary, deterministic, report_errors | Options]),
    Beam.
