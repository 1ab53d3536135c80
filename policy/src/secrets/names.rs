//! Files that are withheld by their name alone. Case is ignored.

use Pattern::{Ending, Folder, Name, Tail};

enum Pattern {
    /// The file's whole name.
    Name(&'static [&'static str]),
    /// The end of its name.
    Ending(&'static [&'static str]),
    /// The last components of its path.
    Tail(&'static [&'static str]),
    /// A folder at any depth, with all that is in it.
    Folder(&'static [&'static str]),
}

const RULES: &[(&str, Pattern)] = &[
    ("SSH folder", Folder(&[".ssh"])),
    ("GnuPG folder", Folder(&[".gnupg"])),
    (
        "cloud login",
        Folder(&[".aws", ".azure", ".kube", ".oci", ".gcloud"]),
    ),
    // They hold old versions of every file, as `.git` does.
    (
        "version history",
        Folder(&[".hg", ".svn", ".jj", ".bzr", ".sl", ".pijul"]),
    ),
    ("secrets folder", Folder(&[".secrets", ".password-store"])),
    (
        "private key",
        Name(&[
            "id_rsa",
            "id_dsa",
            "id_ecdsa",
            "id_ed25519",
            "id_ecdsa_sk",
            "id_ed25519_sk",
            "secring.gpg",
        ]),
    ),
    (
        "private key",
        Name(&[
            "ssh_host_rsa_key",
            "ssh_host_dsa_key",
            "ssh_host_ecdsa_key",
            "ssh_host_ed25519_key",
        ]),
    ),
    // A `.pem` may be only a certificate, but a reviewer can read nothing from one either way.
    (
        "private key",
        Ending(&[".pem", ".key", ".ppk", ".p8", ".pk8"]),
    ),
    // Binary, so the redactor cannot see into them.
    (
        "key store",
        Ending(&[
            ".p12",
            ".pfx",
            ".jks",
            ".keystore",
            ".keytab",
            ".kdbx",
            ".keychain",
            ".keychain-db",
        ]),
    ),
    ("Terraform state", Ending(&[".tfstate"])),
    (
        "Terraform variables",
        Name(&[
            "terraform.tfvars",
            "terraform.tfvars.json",
            "secret.tfvars",
            "secrets.tfvars",
        ]),
    ),
    (
        "Terraform variables",
        Ending(&[".auto.tfvars", ".auto.tfvars.json"]),
    ),
    (
        "cloud login",
        Name(&[
            ".s3cfg",
            ".boto",
            ".terraformrc",
            "credentials.tfrc.json",
            "kubeconfig",
            "rclone.conf",
        ]),
    ),
    (
        "cloud login",
        Name(&[
            "application_default_credentials.json",
            "service-account.json",
            "service_account.json",
        ]),
    ),
    (
        "cloud login",
        Name(&[
            "serviceaccountkey.json",
            "service-account-key.json",
            "client_secret.json",
        ]),
    ),
    (
        "cloud login",
        Ending(&[
            ".kubeconfig",
            ".publishsettings",
            ".apps.googleusercontent.com.json",
            "_accesskeys.csv",
        ]),
    ),
    (
        "cloud login",
        Tail(&["gcloud/credentials.db", "gcloud/access_tokens.db"]),
    ),
    (
        "registry login",
        Name(&[".npmrc", ".pypirc", ".dockercfg", ".dockerconfigjson"]),
    ),
    (
        "registry login",
        Tail(&[
            ".docker/config.json",
            ".cargo/credentials",
            ".gem/credentials",
            ".m2/settings.xml",
        ]),
    ),
    (
        "AI vendor login",
        Tail(&[
            ".codex/auth.json",
            ".gemini/oauth_creds.json",
            "huggingface/token",
        ]),
    ),
    ("forge login", Name(&[".git-credentials"])),
    ("forge login", Tail(&["gh/hosts.yml"])),
    (
        "password file",
        Name(&[
            ".netrc",
            "_netrc",
            ".pgpass",
            ".my.cnf",
            ".mylogin.cnf",
            ".htpasswd",
            ".authinfo",
        ]),
    ),
    (
        "password file",
        Name(&[
            ".vault-token",
            ".vault_pass",
            ".vault_pass.txt",
            ".vault-password",
        ]),
    ),
    (
        "secrets file",
        Name(&[
            "secrets.json",
            "secrets.yml",
            "secrets.yaml",
            "secrets.toml",
            ".credentials.json",
        ]),
    ),
    (
        "secrets file",
        Name(&[
            "credentials.json",
            "credentials.yml",
            "credentials.yaml",
            "credentials.toml",
        ]),
    ),
    (
        "shell history",
        Name(&[
            ".bash_history",
            ".zsh_history",
            ".psql_history",
            ".mysql_history",
            ".python_history",
        ]),
    ),
];

/// Code has these names too. The folders below tell it from data.
const SECRET_YAML: &[&str] = &[
    "secrets.yml",
    "secrets.yaml",
    "credentials.yml",
    "credentials.yaml",
];
const FORGE_FOLDERS: &[&str] = &[".github", ".gitea", ".forgejo"];
/// Ansible's, and Helm's.
const CODE_FOLDERS: &[&str] = &["tasks", "handlers", "templates"];
const DATA_FOLDERS: &[&str] = &[
    "config",
    "conf",
    "settings",
    "resources",
    "vars",
    "defaults",
    "secrets",
];
/// Ansible keeps variables at any depth below these.
const VARIABLE_FOLDERS: &[&str] = &["group_vars", "host_vars"];

/// A copy that an editor or a careful person left is as secret as the file.
const BACKUP_ENDINGS: &[&str] = &["~", ".bak", ".backup", ".old", ".orig", ".save", ".swp"];
/// An env file with one of these in its name is there to be read.
const EXAMPLE_WORDS: &[&str] = &[
    "example", "examples", "sample", "template", "tmpl", "tpl", "dist", "schema", "j2",
];
/// `.env.ts` is code that loads the values.
const SOURCE_ENDINGS: &[&str] = &[
    ".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".rs", ".go", ".md",
];

/// Why a root-relative path is withheld by its name, at any depth.
pub fn secret_name(path: &[u8]) -> Option<&'static str> {
    if is_env_file(path) {
        return Some("env file");
    }
    let original = without_backup_ending(path);
    let is_code = yaml_purpose(path) == Some(Purpose::Code);
    let name = original_name(path);
    // All the folders named above start with a dot, and few paths have such a component.
    let has_dotted = path.starts_with(b".") || path.windows(2).any(|pair| pair == b"/.");
    let matches = |pattern: &Pattern| match pattern {
        Name(names) => is_any(name, names) && !is_code,
        Ending(endings) => endings
            .iter()
            .any(|ending| strip_ending(name, ending).is_some()),
        Tail(tails) => tails
            .iter()
            .any(|tail| matches!(strip_ending(original, tail), Some([] | [.., b'/']))),
        Folder(folders) => has_dotted && is_under(path, folders),
    };
    RULES
        .iter()
        .find(|(_, pattern)| matches(pattern))
        .map(|&(why, _)| why)
}

/// Whether a hidden file of this root-relative path is an env file, whose values should be learned.
pub fn is_env_file(path: &[u8]) -> bool {
    let name = original_name(path);
    let starts_as = |stem: &str| {
        name.split_at_checked(stem.len())
            .is_some_and(|(start, rest)| {
                start.eq_ignore_ascii_case(stem.as_bytes())
                    && matches!(rest, [] | [b'.' | b'-' | b'_' | b' ' | b'0'..=b'9', ..])
            })
    };
    ([".env", ".envrc", ".flaskenv", ".dev.vars"]
        .into_iter()
        .any(starts_as)
        || [".env", ".env.local"]
            .iter()
            .any(|ending| strip_ending(name, ending).is_some()))
        && !name
            .split(|byte| b".-_".contains(byte))
            .any(|word| is_any(word, EXAMPLE_WORDS))
        && !SOURCE_ENDINGS
            .iter()
            .any(|ending| strip_ending(name, ending).is_some())
}

/// Whether a name that is withheld says nothing against the file being code: direnv's script, any in a secret folder,
/// or a `secrets.yml` that may as well be a playbook or a pipeline.
pub fn may_hold_code(path: &[u8]) -> bool {
    let is_direnvs = file_name(path)
        .get(..6)
        .is_some_and(|start| start.eq_ignore_ascii_case(b".envrc"));
    is_direnvs
        || yaml_purpose(path) == Some(Purpose::Unknown)
        || RULES
            .iter()
            .any(|(_, pattern)| matches!(pattern, Folder(folders) if is_under(path, folders)))
}

/// What its place says of a YAML file that is named after secrets.
#[derive(PartialEq)]
enum Purpose {
    /// It handles secrets: a workflow, a list of tasks, a chart's template.
    Code,
    /// It holds them.
    Data,
    Unknown,
}

/// `None` for a file of any other name.
fn yaml_purpose(path: &[u8]) -> Option<Purpose> {
    let mut components = path.rsplit(|&byte| byte == b'/');
    if !is_any(components.next()?, SECRET_YAML) {
        return None;
    }
    let parent = components.next().unwrap_or_default();
    let grandparent = components.next().unwrap_or_default();
    let is_workflow = is_any(parent, &["workflows"]) && is_any(grandparent, FORGE_FOLDERS);
    let purpose = if is_under(path, VARIABLE_FOLDERS) || is_any(parent, DATA_FOLDERS) {
        Purpose::Data
    } else if is_workflow || is_any(parent, CODE_FOLDERS) {
        Purpose::Code
    } else {
        Purpose::Unknown
    };
    Some(purpose)
}

fn is_under(path: &[u8], folders: &[&str]) -> bool {
    path.split(|&byte| byte == b'/')
        .any(|part| is_any(part, folders))
}

fn file_name(path: &[u8]) -> &[u8] {
    memchr::memrchr(b'/', path).map_or(path, |slash| &path[slash + 1..])
}

/// The name of the file of which this may be a copy. Emacs saves `x` as `#x#`, and Vim as `.x.swp`.
fn original_name(path: &[u8]) -> &[u8] {
    match file_name(without_backup_ending(path)) {
        [b'#', name @ .., b'#'] => name,
        // Vim adds no dot to a name that starts with one, so both readings are possible.
        [b'.', name @ ..]
            if path.ends_with(b".swp")
                && !name.ends_with(b".swp")
                && secret_name(name).is_some() =>
        {
            name
        }
        name => name,
    }
}

fn without_backup_ending(path: &[u8]) -> &[u8] {
    // Terraform puts a time before `.backup`.
    let Some(stem) = BACKUP_ENDINGS
        .iter()
        .find_map(|ending| strip_ending(path, ending))
    else {
        return path;
    };
    let digits = stem
        .iter()
        .rev()
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    stem[..stem.len() - digits]
        .strip_suffix(b".")
        .unwrap_or(stem)
}

fn is_any(text: &[u8], options: &[&str]) -> bool {
    options
        .iter()
        .any(|option| option.as_bytes().eq_ignore_ascii_case(text))
}

fn strip_ending<'a>(text: &'a [u8], ending: &str) -> Option<&'a [u8]> {
    let (stem, end) = text.split_at(text.len().checked_sub(ending.len())?);
    end.eq_ignore_ascii_case(ending.as_bytes()).then_some(stem)
}
