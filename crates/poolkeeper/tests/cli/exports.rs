//! Two nodes in one log, as log tools export it. The healthy node's later success must never clear
//! the broken one's failure.

use serde_json::{Value, json};

use crate::harness::{NONE, run};

const JSON: &str = "diagnose export --format json";

#[derive(Clone, Copy)]
struct Entry {
    second: u64,
    host: &'static str,
    program: &'static str,
    text: &'static str,
}

/// The broken kubelet dies before it says its node's name, so only the export can.
const ENTRIES: [Entry; 4] = [
    Entry {
        second: 1,
        host: "broken-1",
        program: "kubelet",
        text: r#"E0305 10:00:01.100000    7010 run.go:72] "command failed" err="failed to run Kubelet: running with swap on is not supported, please disable swap""#,
    },
    Entry {
        second: 2,
        host: "broken-1",
        program: "systemd",
        text: "kubelet.service: Failed with result 'exit-code'.",
    },
    Entry {
        second: 20,
        host: "healthy-2",
        program: "kubelet",
        text: r#"I0305 10:00:20.100000    7010 kubelet_node_status.go:78] "Successfully registered node" node="healthy-2""#,
    },
    Entry {
        second: 21,
        host: "healthy-2",
        program: "kubelet",
        text: r#"I0305 10:00:21.100000    7010 plugin_manager.go:118] "Starting Kubelet Plugin Manager""#,
    },
];

impl Entry {
    fn iso(self) -> String {
        format!("2026-03-05T10:00:{:02}.000Z", self.second)
    }

    fn unix(self) -> u64 {
        1_772_704_800 + self.second
    }

    fn unit(self) -> String {
        format!("{}.service", self.program)
    }

    fn syslog(self) -> String {
        format!("Mar  5 10:00:{:02} {} {}[7]: {}", self.second, self.host, self.program, self.text)
    }

    fn journal(self) -> Value {
        json!({"__REALTIME_TIMESTAMP": format!("{}000000", self.unix()), "_HOSTNAME": self.host,
            "SYSLOG_IDENTIFIER": self.program, "PRIORITY": "6", "MESSAGE": self.text})
    }

    fn cloud_logging(self) -> Value {
        json!({"insertId": "a1", "jsonPayload": {"MESSAGE": self.text}, "logName": format!("projects/p/logs/{}", self.program),
            "resource": {"labels": {"node_name": self.host}}, "timestamp": self.iso()})
    }
}

fn lines(line: impl Fn(Entry) -> String) -> String {
    ENTRIES.map(|entry| line(entry) + "\n").concat()
}

fn list(item: impl Fn(Entry) -> Value) -> Value {
    Value::from_iter(ENTRIES.map(item))
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

fn documents() -> Vec<Value> {
    let pair = |key: &str, name: &str, value: Value| json!({key: name, "value": value});
    let attribute = |name, text: &str| pair("key", name, json!({"stringValue": text}));
    vec![
        list(Entry::journal),
        list(Entry::cloud_logging),
        json!({"events": list(|e| json!({"logStreamName": "i-0a1", "timestamp": e.unix() * 1000, "message": e.syslog()}))}),
        json!({"events": list(|e| json!({"timestamp": e.unix() * 1000,
            "message": json!({"hostname": e.host, "systemd_unit": e.unit(), "message": e.text}).to_string()}))}),
        json!({"results": list(|e| json!([pair("field", "@timestamp", e.iso().into()),
            pair("field", "@logStream", e.host.into()), pair("field", "@message", e.text.into())]))}),
        json!({"hits": {"hits": list(|e| json!({"_id": "x", "_source": {"@timestamp": e.iso(), "message": e.text,
            "agent": {"hostname": "collector-1"}, "host": {"name": e.host}, "process": {"name": e.program}}}))}}),
        json!({"messages": [], "results": list(|e| json!({"_raw": e.text, "_time": e.iso(), "host": e.host, "source": "journald"}))}),
        json!({"status": "success", "data": {"result": list(|e| json!({"stream": {"host": e.host, "unit": e.unit()},
            "values": [[format!("{}000000000", e.unix()), e.text]]}))}}),
        json!({"data": list(|e| json!({"type": "log", "attributes": {"host": e.host, "service": e.program,
            "status": "info", "message": e.text, "tags": ["a:b", "c:d"], "timestamp": e.iso()}}))}),
        json!({"tables": [{"name": "PrimaryResult",
            "columns": [{"name": "TimeGenerated"}, {"name": "Computer"}, {"name": "ProcessName"}, {"name": "SyslogMessage"}],
            "rows": list(|e| json!([e.iso(), e.host, e.program, e.text]))}]}),
        json!({"resourceLogs": list(|e| json!({"resource": {"attributes": [attribute("k8s.node.name", e.host), attribute("service.name", e.program)]},
            "scopeLogs": [{"logRecords": [{"timeUnixNano": format!("{}000000000", e.unix()), "body": {"stringValue": e.text}}]}]}))}),
        list(
            |e| json!({"version": "1.1", "host": e.host, "short_message": e.text, "timestamp": e.unix(), "level": 6}),
        ),
    ]
}

fn texts() -> Vec<String> {
    let yaml = |e: Entry| {
        format!("---\n{}", poolkeeper_source::yaml::to_string(&e.cloud_logging()).trim_end())
    };
    let fields = |e: Entry, indent: &str| {
        format!(
            "{indent}_HOSTNAME={}\n{indent}SYSLOG_IDENTIFIER={}\n{indent}MESSAGE={}",
            e.host, e.program, e.text
        )
    };
    vec![
        lines(|e| e.journal().to_string()),
        lines(|e| format!("{:#}", e.journal())),
        lines(|e| {
            format!("__CURSOR=s=1\n__REALTIME_TIMESTAMP={}000000\n{}\n", e.unix(), fields(e, ""))
        }),
        lines(|e| {
            format!(
                "Thu 2026-03-05 10:00:{:02}.000000 UTC [s=1;i=2]\n{}",
                e.second,
                fields(e, "    ")
            )
        }),
        lines(yaml),
        lines(|e| format!("{}.000000 {} {}[7]: {}", e.unix(), e.host, e.program, e.text)),
        lines(|e| format!("{} {} {}: {}", e.iso(), e.host, e.program, e.text)),
        lines(|e| format!("<30>{}", e.syslog())),
        lines(|e| {
            format!(
                "<30>1 {} {} {} 7 - [origin ip=\"10.0.0.1\"] {}",
                e.iso(),
                e.host,
                e.program,
                e.text
            )
        }),
        lines(|e| format!("{} {{host=\"{}\", unit=\"{}\"}} {}", e.iso(), e.host, e.unit(), e.text)),
        lines(|e| format!("ts={} host={} unit={} msg={:?}", e.iso(), e.host, e.unit(), e.text)),
        lines(|e| format!("{}\tjournal.kubelet\t{}", e.iso(), e.journal())),
        lines(|e| format!("{}\t{}\t{}\t{}", e.iso(), e.host, e.program, e.text)),
        lines(|e| format!("{} i-0a1b2c {}", e.iso(), e.syslog())),
        lines(|e| format!("{} {} {}", e.iso(), e.host, e.text)),
        lines(|e| format!("EVENTS\t1234\t{}000\ti-0a1\t{}\t{}000", e.unix(), e.syslog(), e.unix())),
        lines(|e| format!("[pod/logger-x1/main] {} {}", e.iso(), e.syslog())),
        lines(|e| format!("logger-x1 main {}", e.syslog())),
        lines(|e| format!("{}: {}", e.host, e.text)),
        lines(|e| format!("logs/messages:{}", e.syslog())),
        "\0".repeat(20_000) + &lines(Entry::syslog),
        "timestamp,message\n".to_owned()
            + &lines(|e| format!("{}000,{}", e.unix(), quoted(&e.syslog()))),
        "Date,Host,Service,Content\r\n".to_owned()
            + &lines(|e| format!("{},{},{},{}\r", e.iso(), e.host, e.program, quoted(e.text))),
        "sep=;\nTime;Computer;Message\n".to_owned()
            + &lines(|e| format!("{};{};{}", e.iso(), e.host, quoted(e.text))),
        "time\thost\tmessage\n".to_owned()
            + &lines(|e| format!("{}\t{}\t{}", e.iso(), e.host, e.text)),
        "\"@timestamp\",\"host.name\",message\n".to_owned()
            + &lines(|e| {
                format!("\"Mar 5, 2026 @ 10:00:{:02}.000\",{},{}", e.second, e.host, quoted(e.text))
            }),
        "labels,Time,Line\n".to_owned()
            + &lines(|e| {
                format!(
                    "{},{},{}",
                    quoted(&json!({"node": e.host}).to_string()),
                    e.iso(),
                    quoted(e.text)
                )
            }),
    ]
}

#[test]
fn every_export_keeps_the_cause_its_node_and_its_line() {
    let layouts =
        documents().into_iter().flat_map(|json| [json.to_string(), format!("{json:#}\n")]);
    let mut misses = String::new();
    for export in layouts.chain(texts()) {
        let line = export.lines().position(|line| line.contains("with swap on")).unwrap() + 1;
        let found =
            run(JSON, &[("export", &export)]).rows("causes", &["id", "subject", "evidence/0/line"]);
        if found != [format!("kubelet/swap-enabled broken-1 {line}")] {
            misses += &format!("{found:?} in\n{}\n", export.replace('\0', ""));
        }
    }
    assert!(misses.is_empty(), "{misses}");
}

/// A list that is longer than any buffer, with the failure in the middle.
fn long_list() -> Value {
    let filler = || std::iter::repeat_n(ENTRIES[3].journal(), 6000);
    json!({"entries": Value::from_iter(filler().chain([ENTRIES[0].journal()]).chain(filler()))})
}

#[test]
fn a_long_list_is_read_in_any_layout_and_up_to_where_it_is_cut() {
    for export in [long_list().to_string(), format!("{:#}", long_list())] {
        let line = export.lines().position(|line| line.contains("with swap on")).unwrap() + 1;
        for kept in [export.len(), export.len() * 3 / 4] {
            let run = run(JSON, &[("export", &export[..kept])]);
            assert_eq!(
                run.rows("causes", &["subject", "evidence/0/line"]),
                [format!("broken-1 {line}")]
            );
            assert_eq!(run.stdout.contains("truncated"), kept < export.len());
        }
    }
}

#[test]
fn an_export_that_lost_its_hosts_gives_no_all_clear() {
    let export =
        "timestamp,message\n".to_owned() + &lines(|e| format!("{},{}", e.iso(), quoted(e.text)));
    let run = run(JSON, &[("export", export)]);
    assert_eq!(run.rows("recovered", &["id"]), NONE);
    assert!(run.rows("unexplained", &["text"]).concat().contains("swap on"), "{run:?}");
    assert!(run.rows("next_steps", &["why"]).concat().contains("do not name their node"));
}

#[test]
fn a_log_with_no_hosts_is_not_cleared_by_the_named_node_beside_it() {
    let healthy = ENTRIES[2].syslog() + "\n";
    let run = run("diagnose . -ojson", &[("a.log", ENTRIES[0].text), ("b.log", &healthy)]);
    assert_eq!(run.rows("causes", &["id", "subject"]), ["kubelet/swap-enabled a.log"]);
}

#[test]
fn a_json_log_is_quoted_by_its_whole_message() {
    let line = json!({"level": "error", "ts": 1_772_704_801.5, "caller": "a.go:1", "msg": "sync failed",
        "host": "registry-1.example", "error": "the sprocket is jammed", "stacktrace": "main.main"});
    assert_eq!(
        run(JSON, &[("export", line.to_string())]).rows("unexplained", &["subject", "text"]),
        [r#"export "sync failed" error="the sprocket is jammed" host="registry-1.example""#]
    );
}

#[test]
fn errors_that_differ_only_in_an_id_are_each_quoted_as_they_are() {
    let line = |node: usize, id: usize| {
        format!(
            "Mar  5 10:00:01 n{node} kubelet[7]: E0305 10:00:01.1 7 a.go:1] container {id:012} is jammed\n"
        )
    };
    let log = String::from_iter((0..4000).map(|id| line(0, id))) + &line(1, 4000);
    assert_eq!(
        run(JSON, &[("export", log)]).rows("unexplained", &["subject", "text"]),
        ["n0 container 000000000000 is jammed", "n1 container 000000004000 is jammed"]
    );
}

#[test]
fn a_loggers_name_is_not_taken_for_a_node() {
    let line = "2026-03-05T10:00:01.000Z\tERROR\tshop.order-worker\torders/send.go:31\t\
        {\"error\": \"cannot send the order\"}\n";
    let run = run(JSON, &[("export", line)]);
    assert_eq!(run.rows("unexplained", &["subject"]), ["export"]);
}
