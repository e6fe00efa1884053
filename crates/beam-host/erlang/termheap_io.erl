%% The I/O protocol for the standard streams, and whole files. The streams start as UTF-8.
-module(termheap_io).
-include("stand_ins.hrl").

%% Serves until the monitor Main fires, and gives its reason.
-spec serve(standard_io | standard_error, reference() | none) -> term().
serve(Device, Main) -> loop(#{device => Device, binary => false, encoding => unicode, reader => none}, Main).

-spec loop(map(), reference() | none) -> term().
loop(State, Main) ->
    receive
        {'DOWN', Main, process, _, Reason} ->
            Reason;
        {io_request, From, Tag, Request} when element(1, Request) =:= get_line; element(1, Request) =:= get_chars;
                                              element(1, Request) =:= get_until ->
            Reader = case State of #{reader := none} -> spawn(fun() -> read(<<>>) end); #{reader := Pid} -> Pid end,
            Reader ! {read, From, Tag, Request, State},
            loop(State#{reader := Reader}, Main);
        {io_request, From, Tag, Request} ->
            {Reply, Next} = try request(Request, State) catch _:_ -> {{error, cause(Request)}, State} end,
            From ! {io_reply, Tag, Reply},
            loop(Next, Main);
        _ ->
            loop(State, Main)
    end.

-spec cause(term()) -> atom().
cause({put_chars, _, _, Function, _}) -> Function;
cause({put_chars, _, _}) -> put_chars;
cause({setopts, _}) -> enotsup;
cause(_) -> request.

-spec request(term(), map()) -> {term(), map()}.
request({put_chars, Encoding, M, F, A}, State) -> request({put_chars, Encoding, apply(M, F, A)}, State);
request({put_chars, Encoding, Text}, #{device := Device, encoding := Own} = State) ->
    {termheap:write(Device =:= standard_error, encoded(Text, Encoding, Own)), State};
request({requests, [Request | Rest]}, State) ->
    case request(Request, State) of
        {ok, Next} when Rest =/= [] -> request({requests, Rest}, Next);
        Last -> Last
    end;
request({Kind, []}, State) when Kind =:= requests; Kind =:= setopts -> {ok, State};
request({setopts, [Option | Rest]}, State) -> request({setopts, Rest}, maps:merge(State, option(Option)));
request(getopts, #{binary := Binary, encoding := Encoding} = State) -> {[{binary, Binary}, {encoding, Encoding}], State};
request({get_geometry, _}, State) -> {{error, enotsup}, State}.

%% What Latin-1 lacks is escaped.
-spec encoded(unicode:chardata(), unicode | latin1, unicode | latin1) -> binary().
encoded(Text, From, unicode) -> <<_/binary>> = unicode:characters_to_binary(Text, From);
encoded(Text, From, latin1) ->
    Escape = fun(Char) when Char < 256 -> Char; (Char) -> ["\\x{", integer_to_list(Char, 16), "}"] end,
    list_to_binary([Escape(Char) || Char <- unicode:characters_to_list(Text, From)]).

-spec option(term()) -> map().
option(binary) -> #{binary => true};
option(list) -> #{binary => false};
option({binary, Binary}) when is_boolean(Binary) -> #{binary => Binary};
option({encoding, Encoding}) -> option(Encoding);
option(latin1) -> #{encoding => latin1};
option(Encoding) when Encoding =:= unicode; Encoding =:= utf8 -> #{encoding => unicode}.

%% The process that reads, so that others can write meanwhile. Rest is what has been read and not used.
-spec read(binary()) -> no_return().
read(Rest) ->
    receive
        {read, From, Tag, Request, State} ->
            {Reply, Left} = try input(Request, Rest, State) catch _:_ -> {{error, element(1, Request)}, Rest} end,
            From ! {io_reply, Tag, Reply},
            read(Left)
    end.

-spec input(tuple(), binary(), map()) -> {term(), binary()}.
input(Request, Rest, #{encoding := Own, binary := Binary}) ->
    termheap:write(false, encoded(io_lib:format_prompt(element(3, Request), unicode), unicode, Own)),
    {Result, Left} = case Request of
        {get_line, _, _} -> {without_return(line(Rest, Own)), []};
        {get_chars, _, _, Count} -> chars(Count, line(Rest, Own), Own, []);
        {get_until, _, _, M, F, A} -> until(fun(Sofar, Line) -> apply(M, F, [Sofar, Line | A]) end, [], line(Rest, Own), Own)
    end,
    {case is_list(Result) andalso io_lib:char_list(Result) andalso unicode:characters_to_binary(Result, unicode, element(2, Request)) of
         {error, _, _} -> {error, {no_translation, unicode, latin1}};
         <<Bytes/binary>> when Binary -> Bytes;
         _ -> Result
     end,
     case Left of eof -> <<>>; _ -> unicode:characters_to_binary(Left, unicode, Own) end}.

-spec without_return(string() | eof) -> string() | eof.
without_return("\r\n") -> "\n";
without_return([Char | Rest]) -> [Char | without_return(Rest)];
without_return(End) -> End.

%% A line that is not UTF-8 is read as Latin-1.
-spec line(binary(), unicode | latin1) -> string() | eof.
line(<<>>, Encoding) ->
    termheap:read_line(),
    receive {input, <<>>} -> eof; {input, Line} -> line(Line, Encoding) end;
line(Bytes, Encoding) ->
    case unicode:characters_to_list(Bytes, Encoding) of [_ | _] = Line -> Line; _ -> binary_to_list(Bytes) end.

-spec chars(non_neg_integer(), string() | eof, unicode | latin1, string()) -> {string() | eof, string() | eof}.
chars(_, eof, _, []) -> {eof, eof};
chars(Count, Line, _, Taken) when Count =:= 0; Line =:= eof -> {lists:reverse(Taken), Line};
chars(Count, [], Encoding, Taken) -> chars(Count, line(<<>>, Encoding), Encoding, Taken);
chars(Count, [Char | Line], Encoding, Taken) -> chars(Count - 1, Line, Encoding, [Char | Taken]).

-spec until(fun(), term(), string() | eof, unicode | latin1) -> {term(), string() | eof}.
until(Collect, Sofar, Line, Encoding) ->
    case Collect(Sofar, Line) of
        {done, Result, Left} -> {Result, Left};
        {more, More} -> until(Collect, More, line(<<>>, Encoding), Encoding)
    end.

%% So that a program can print without OTP.
'io:put_chars'(Text) ->
    <<Bytes/binary>> = ?OR_BADARG(<<_/binary>> = unicode:characters_to_binary(Text), [Text]),
    Leader = group_leader(),
    Tag = monitor(process, Leader),
    Leader ! {io_request, self(), Tag, {put_chars, unicode, Bytes}},
    receive
        {io_reply, Tag, ok} -> demonitor(Tag, [flush]), ok;
        {io_reply, Tag, _} -> demonitor(Tag, [flush]), error(no_translation, [Text]);
        {'DOWN', Tag, _, _, _} -> error(terminated, [Text])
    end.
'io:printable_range'() -> latin1.
'net_kernel:dflag_unicode_io'(_) -> true.

'file:native_name_encoding'() -> utf8.
'file:get_cwd'() -> termheap:folder().
'file:read_file'(Name) -> on_file(Name, fun termheap:read_file/1).
'file:read_file'(Name, _) -> 'file:read_file'(Name).
'file:delete'(Name) -> case on_file(Name, fun termheap:delete_file/1) of {error, eisdir} -> {error, eperm}; Outcome -> Outcome end.
'file:delete'(Name, _) -> 'file:delete'(Name).
'file:write_file'(Name, Data) -> 'file:write_file'(Name, Data, []).
'file:write_file'(Name, Data, Modes) ->
    on_file(Name, fun(Path) ->
        Bytes = case lists:member(compressed, Modes) of true -> zlib:gzip(Data); false -> Data end,
        termheap:write_file(Path, Bytes, lists:member(append, Modes), lists:member(exclusive, Modes))
    end).

-spec on_file(file:name_all(), fun((binary()) -> Result)) -> Result | {error, badarg}.
on_file(Name, Use) -> try Use(path(Name)) catch error:_ -> {error, badarg} end.

-spec path(file:name_all()) -> binary().
path(Name) when is_binary(Name) -> Name;
path(Name) when is_atom(Name) -> atom_to_binary(Name);
path(Parts) -> << (case is_integer(Part) of true -> <<Part/utf8>>; false -> path(Part) end) || Part <- Parts >>.
