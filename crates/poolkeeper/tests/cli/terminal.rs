//! Colour, pipes, and text that must not reach a screen.

use std::process::Stdio;

use crate::harness::{Run, command, repository, run};

const COMMANDS: [&str; 3] =
    ["check examples/pool-scopes", "diagnose examples/pool-scopes", "explain"];

#[test]
fn colour_is_off_in_a_pipe_and_no_color_wins() {
    for args in COMMANDS {
        let has_colour = |variables: &[&str]| {
            let mut command = command(&repository(), args);
            command.envs(variables.iter().map(|name| (name, "1")));
            Run::of(command, "").stdout.contains('\x1b')
        };
        assert!(!has_colour(&[]));
        assert!(has_colour(&["CLICOLOR_FORCE"]));
        assert!(!has_colour(&["CLICOLOR_FORCE", "NO_COLOR"]));
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_status() {
    for (args, status) in COMMANDS.into_iter().zip([1, 1, 0]) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            command(&repository(), args).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), output.stderr.len()), (Some(status), 0), "{args}");
    }
}

#[test]
fn secrets_and_control_characters_are_not_shown() {
    let log = "Error: join \u{9b}2J failed with abcdef.0123456789abcdef and password=hunter2\n";
    let config = r#"{"kind": "KubeletConfiguration", "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "staticPodURLHeader": {"Authorization": ["Bearer 0123456789abcdef"]}, "hairpinMode": "\u009b2J"}"#;
    for (command, text) in [("diagnose", log), ("check", config)] {
        for format in ["text", "json"] {
            let shown =
                run(&format!("{command} input --format {format}"), &[("input", text)]).stdout;
            assert!(shown.contains("2J"), "{shown}");
            for hidden in ["0123456789abcdef", "hunter2", "\u{9b}"] {
                assert!(!shown.contains(hidden), "{shown}");
            }
        }
    }
}
