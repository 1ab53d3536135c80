use super::super::{is_env_file, secret_name};

#[test]
fn secret_files_are_withheld_at_any_depth() {
    for (why, paths) in [
        (
            "env file",
            ".env .env.production .ENV prod.env .envrc .env.local.bak .env~ .env-staging .dev.vars",
        ),
        ("env file", ".env.swp #.env# .env2"),
        (
            "private key",
            "id_rsa id_ed25519.old server.key tls.PEM .id_rsa.swp",
        ),
        ("version history", ".hg/hgrc .svn/pristine/0a/0a1b.svn-base"),
        (
            "Terraform state",
            "terraform.tfstate terraform.tfstate.backup terraform.tfstate.1700000000.backup",
        ),
        ("SSH folder", ".ssh .ssh/config"),
        ("cloud login", ".aws/sso/cache/a.json"),
        ("registry login", ".npmrc .docker/config.json"),
    ] {
        for path in paths
            .split(' ')
            .flat_map(|path| [path.to_string(), format!("a/b/{path}")])
        {
            assert_eq!(secret_name(path.as_bytes()), Some(why), "{path}");
            assert_eq!(is_env_file(path.as_bytes()), why == "env file", "{path}");
        }
    }
}

#[test]
fn examples_and_source_are_shown() {
    let paths = ".env.example .env.local.sample .env.template example.env .env.dist .env.d.ts .environment src/env.rs \
        secrets.rs credentials.py secrets/mod.rs id_rsa.pub main.tf config.json my.docker/config.json ssh/client.go \
        .env/lib/site.py keys.rs ~";
    for path in paths.split(' ').chain([""]) {
        assert_eq!(secret_name(path.as_bytes()), None, "{path}");
    }
}

#[test]
fn only_a_script_or_a_file_in_a_secret_folder_may_hold_code() {
    let paths = ["a/.envrc", "a/.ssh/run.js", "a/.env", "id_rsa"];
    assert_eq!(
        paths.map(|path| crate::secrets::may_hold_code(path.as_bytes())),
        [true, true, false, false]
    );
}

#[test]
fn a_workflow_or_a_task_list_named_after_secrets_is_code_and_a_data_file_stays_hidden() {
    let judge = |path: &str| {
        let path = path.as_bytes();
        (
            secret_name(path).is_some(),
            crate::secrets::may_hold_code(path),
        )
    };
    let code = ".github/workflows/secrets.yml tasks/secrets.yml roles/db/handlers/credentials.yaml \
        charts/shop/templates/secrets.yaml";
    for path in code.split(' ') {
        assert_eq!(judge(path), (false, false), "{path}");
    }
    let data = "config/secrets.yml roles/db/vars/secrets.yml group_vars/tasks/secrets.yml tasks/secrets.json \
        tasks/secrets.yml.bak .streamlit/secrets.toml";
    for path in data.split(' ') {
        assert_eq!(judge(path), (true, false), "{path}");
    }
    let either = "secrets.yml playbooks/secrets.yml tasks/db/secrets.yml workflows/secrets.yml .ssh/tasks/secrets.yml";
    for path in either.split(' ') {
        assert_eq!(judge(path), (true, true), "{path}");
    }
}
