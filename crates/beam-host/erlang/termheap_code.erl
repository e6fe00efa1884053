%% Code loading. A module is loaded once, and stays.
-module(termheap_code).
-include("stand_ins.hrl").

'code:ensure_loaded'(Module) ->
    case termheap:load(Module) of ok -> {module, Module}; Why -> {error, Why} end.
'code:load_file'(Module) -> 'code:ensure_loaded'(Module).
'code:ensure_modules_loaded'(Modules) ->
    case [{Module, Why} || Module <- Modules, Why <- [termheap:load(Module)], Why =/= ok] of
        [] -> ok;
        Errors -> {error, Errors}
    end.
'code:load_binary'(Module, File, Bytes) ->
    module_loaded(Module) andalso error(notsup, [Module, File, Bytes]),
    Name = case is_atom(File) of true -> atom_to_list(File); false -> File end,
    case termheap:load(Module, Name, Bytes) of true -> {module, Module}; false -> {error, badfile} end.
'code:is_loaded'(Module) -> module_loaded(Module) andalso {file, termheap:which(Module)}.
'code:all_loaded'() -> [{Module, termheap:which(Module)} || Module <- erlang:loaded()].
'code:which'(Module) -> termheap:which(Module).
'code:get_mode'() -> interactive.
'code:objfile_extension'() -> ".beam".
'code:get_object_code'(Module) ->
    File = termheap:which(Module),
    case is_list(File) andalso file:read_file(File) of {ok, Bytes} -> {Module, Bytes, File}; _ -> error end.
'code:add_path'(Folder) -> 'code:add_pathz'(Folder).
'code:add_patha'(Folder) -> termheap:add_path(Folder, true) orelse {error, bad_directory}.
'code:add_pathz'(Folder) -> termheap:add_path(Folder, false) orelse {error, bad_directory}.
'code:root_dir'() -> case termheap:figure(otp) of false -> error(notsup, []); Folder -> Folder end.
'code:lib_dir'() -> code:root_dir() ++ "/lib".
'code:lib_dir'(Application) ->
    Folders = [filename:dirname(Ebin) || Ebin <- code:get_path()],
    Name = atom_to_list(Application),
    hd([Folder || Folder <- Folders, hd(string:split(filename:basename(Folder), "-")) =:= Name] ++ [{error, bad_name}]).

'erlang:check_old_code'(Module) when is_atom(Module) -> false;
'erlang:check_old_code'(Module) -> error(badarg, [Module]).

'erlang:get_module_info'(Module) ->
    [{Key, 'erlang:get_module_info'(Module, Key)} || Key <- [module, exports, attributes, compile, md5]].
'erlang:get_module_info'(Module, Key) -> ?OR_BADARG(part(Module, Key), [Module, Key]).

-spec part(module(), atom()) -> term().
part(Module, module) -> true = module_loaded(Module), Module;
part(Module, Key) when Key =:= exports; Key =:= functions; Key =:= md5 -> termheap:module_part(Module, Key);
part(Module, attributes) -> decoded(termheap:module_part(Module, 'Attr'));
part(Module, compile) -> decoded(termheap:module_part(Module, 'CInf'));
part(_, nifs) -> [];
part(_, native) -> false.

-spec decoded(binary()) -> list().
decoded(<<>>) -> [];
decoded(Chunk) -> binary_to_term(Chunk).
