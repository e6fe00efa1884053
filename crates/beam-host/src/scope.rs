//! What the host leaves out. Calling one of these raises `notsup`, unless a built-in function has its name.

/// A module, and names of its functions. A final `*` stands for any text.
#[rustfmt::skip]
const LEFT_OUT: &[(&str, &[&str])] = &[
    ("erlang", &[
        "open_port", "port_call", "port_close", "port_command", "port_connect", "port_control", "port_get_data",
        "port_info", "port_set_data", "dist_*", "dt_*", "disconnect_node", "monitor_node", "setnode", "set_cookie",
        "trace*", "seq_trace*", "system_monitor", "system_profile", "system_flag", "load_nif", "load_module",
        "prepare_loading", "finish_loading", "purge_module", "delete_module", "check_process_code", "decode_packet",
        "suspend_process", "resume_process", "process_display",
    ]),
    ("code", &["*"]), ("init", &["*"]), ("application_controller", &["*"]), ("logger_server", &["*"]),
    ("application", &["start*", "stop", "ensure_*", "load*", "unload", "which_applications", "get_key", "get_all_key"]),
    ("file", &[
        "call", "open", "consult", "eval", "script", "path_*", "read_file_info", "write_file_info", "read_link*",
        "list_dir*", "make_dir", "make_link", "make_symlink", "del_dir*", "rename", "copy", "change_*",
        "set_cwd", "sendfile",
    ]),
    ("os", &["cmd", "set_signal"]),
    ("zlib", &["*"]), ("re", &["*"]), ("crypto", &["*"]), ("prim_*", &["*"]), ("erl_ddll", &["*"]),
    ("gen_tcp", &["*"]), ("gen_udp", &["*"]), ("gen_sctp", &["*"]), ("socket", &["*"]), ("inet", &["*"]),
    ("ssl", &["*"]), ("net", &["*"]), ("net_kernel", &["*"]), ("net_adm", &["*"]), ("global", &["*"]),
    ("trace", &["*"]), ("dbg", &["*"]), ("seq_trace", &["*"]), ("shell", &["*"]), ("dets", &["*"]),
];

/// What those patterns take in, though it needs nothing that is left out.
const KEPT: &[(&str, &[&str])] = &[("prim_eval", &["*"]), ("inet", &["parse_*", "ntoa", "is_ip*"])];

pub(crate) fn is_left_out(module: &str, function: &str) -> bool {
    let fits = |pattern: &str, name: &str| {
        pattern.strip_suffix('*').map_or(pattern == name, |start| name.starts_with(start))
    };
    let lists = |&(modules, functions): &(&str, &[&str])| {
        fits(modules, module) && functions.iter().any(|functions| fits(functions, function))
    };
    LEFT_OUT.iter().any(lists) && !KEPT.iter().any(lists)
}
