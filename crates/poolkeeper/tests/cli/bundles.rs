//! Archives, and the layouts of the collectors that make them.

use std::io::{Cursor, Write};

use poolkeeper_source::yaml;
use serde_json::json;

use crate::diagnose::{no_route, registered};
use crate::harness::{Run, run};
use crate::openshift_objects::{rollout, soft, soft_with_grace};

const ROUTES: &str = "172.17.0.0/16 dev docker0 scope link\n";
const CERTAIN: [&str; 1] = ["network/control-plane-range-shadowed certain"];

pub fn tar(files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.as_ref().len() as u64);
        archive.append_data(&mut header, name.as_ref(), content.as_ref()).expect("room");
    }
    archive.into_inner().expect("room")
}

fn zip(files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).expect("room");
        archive.write_all(content.as_ref()).expect("room");
    }
    archive.finish().expect("room").into_inner()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).expect("room");
    encoder.finish().expect("room")
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).expect("room");
    encoder.finish().expect("room")
}

fn diagnose(bundle: impl AsRef<[u8]>) -> Run {
    run("diagnose bundle --format json", &[("bundle", bundle)])
}

#[test]
fn every_packing_gives_the_same_answer() {
    let files = [("journal.log", no_route("n1", "172.17.0.2")), ("routes", ROUTES.into())];
    for bundle in [
        tar(&files),
        gzip(&tar(&files)),
        zstd::encode_all(&tar(&files)[..], 1).unwrap(),
        bzip2(&tar(&files)),
        zip(&files),
        zip(&[("inner.tar.gz", gzip(&tar(&files)))]),
        tar(&[("inner.zip", zip(&files))]),
        include_bytes!("../bundle.tar.xz").to_vec(),
    ] {
        let run = diagnose(bundle);
        assert_eq!(run.causes(), CERTAIN);
        assert!(run.rows("causes", &["evidence/0/path"])[0].ends_with("/journal.log"), "{run:?}");
    }
}

#[test]
fn a_truncated_archive_gives_what_it_has_and_says_so() {
    let filler =
        String::from_iter((0..9000).map(|n| registered(&format!("n{}", n % 9 + 2), "10:00:00")));
    let files = [("a.log", no_route("n1", "10.0.0.2")), ("b.log", filler)];
    for whole in [tar(&files), gzip(&tar(&files)), zip(&files)] {
        let run = diagnose(&whole[..whole.len() * 3 / 4]);
        assert_eq!(run.causes(), ["network/api-unreachable likely"]);
        assert!(run.status == 2 && run.stderr.contains("truncated"), "{run:?}");
    }
}

#[test]
fn packing_that_is_too_deep_is_reported() {
    let packed = |layers| {
        (0..layers).fold(no_route("n1", "10.0.0.2").into_bytes(), |packed, _| gzip(&packed))
    };
    assert_eq!(diagnose(packed(8)).status, 1);
    let run = diagnose(packed(9));
    assert!(run.status == 2 && run.stderr.contains("8 levels"), "{run:?}");
}

#[test]
fn a_collectors_files_are_all_about_its_machine() {
    let journal = no_route("n1", "172.17.0.2");
    let script = "echo 'nf_conntrack: table full, dropping packet'\n";
    for files in [
        [
            ("sosreport-a/sos_commands/logs/journalctl_--no-pager", &*journal),
            ("sosreport-a/sos_commands/networking/ip_route_show_table_all", ROUTES),
            ("sosreport-a/usr/bin/self-test", script),
        ],
        [
            ("kubelet/kubelet.log", &journal),
            ("networking/iproute.txt", ROUTES),
            ("var_log/cron", ""),
        ],
    ] {
        assert_eq!(diagnose(gzip(&tar(&files))).causes(), CERTAIN);
    }
}

#[test]
fn a_pods_log_in_a_dump_goes_to_the_pods_node() {
    let pod = |name, node| json!({"metadata": {"name": name}, "spec": {"nodeName": node}});
    let pods = json!({"kind": "PodList", "items": [pod("web-0", "n1"), pod("web-1", "n2")]});
    let run = diagnose(tar(&[
        ("dump/nodes.json", "{}".to_owned()),
        ("dump/shop/pods.json", format!("{pods:#}\n")),
        ("dump/shop/web-1/logs.txt", "exec /web: exec format error\n".to_owned()),
    ]));
    assert_eq!(run.rows("causes", &["id", "subject"]), ["pull/wrong-architecture n2"]);
}

#[test]
fn a_must_gather_in_an_archive_gives_the_render_and_the_recovery_steps() {
    let file = |object: &serde_json::Value| {
        let text =
            |key| object.pointer(key).and_then(|field| field.as_str()).unwrap().to_lowercase();
        let path = format!(
            "mg/cluster-scoped-resources/{}s/{}.yaml",
            text("/kind"),
            text("/metadata/name")
        );
        (path, format!("---\n{}", yaml::to_string(object)))
    };
    let files =
        Vec::from_iter(rollout("4.10.6", soft_with_grace(), soft(), false).iter().map(file));
    let bundle = [("bundle", gzip(&tar(&files)))];
    assert_eq!(diagnose(&bundle[0].1).causes(), ["rollout/partial-render likely"]);
    for format in ["text", "markdown", "html"] {
        let report = run(&format!("diagnose bundle --redact --format {format}"), &bundle).stdout;
        assert!(report.contains("How to roll back") && !report.contains(" w0"), "{report}");
    }
}
