%% A logger with one handler, which prints to standard error in the process that logs. It has levels and
%% primary metadata, and no filters.
-module(termheap_logger).
-include("stand_ins.hrl").

-spec rank(logger:level() | all | none) -> integer().
rank(Level) ->
    map_get(Level, #{none => -1, emergency => 0, alert => 1, critical => 2, error => 3, warning => 4, notice => 5,
                     info => 6, debug => 7, all => 8}).

-spec allows(logger:level(), module() | []) -> boolean().
allows(Level, Module) ->
    rank(Level) =< rank(persistent_term:get({?MODULE, Module}, map_get(level, 'logger:get_primary_config'()))).

'logger_config:allow'(Level) -> allows(Level, []).
'logger_config:allow'(Level, Module) -> allows(Level, Module).
'logger_config:get'(_, primary) -> {ok, 'logger:get_primary_config'()};
'logger_config:get'(_, Handler) -> {error, {not_found, Handler}}.

'logger:get_primary_config'() ->
    persistent_term:get(?MODULE, #{level => notice, metadata => #{}, filters => [], filter_default => log}).
'logger:set_primary_config'(level, Level) ->
    try rank(Level) of _ -> 'logger:update_primary_config'(#{level => Level}) catch error:_ -> {error, {invalid_level, Level}} end;
'logger:set_primary_config'(metadata, #{} = Metadata) -> 'logger:update_primary_config'(#{metadata => Metadata});
'logger:set_primary_config'(Key, Value) -> error(notsup, [Key, Value]).
'logger:update_primary_config'(Changes) -> persistent_term:put(?MODULE, maps:merge('logger:get_primary_config'(), Changes)).
'logger:set_module_level'(Modules, Level) ->
    rank(Level),
    lists:foreach(fun(Module) -> persistent_term:put({?MODULE, Module}, Level) end, lists:flatten([Modules])).
'logger:unset_module_level'(Modules) ->
    lists:foreach(fun(Module) -> persistent_term:erase({?MODULE, Module}) end, lists:flatten([Modules])).

'logger_backend:log_allowed'(Event, Table, _) -> 'logger_backend:log_allowed'(Event, Table).
'logger_backend:log_allowed'(Event, _) ->
    io:put_chars(standard_error, logger_formatter:format(Event, #{legacy_header => true, single_line => false})).

'error_logger:warning_map'() -> warning.
