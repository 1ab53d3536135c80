//! The token formats, as a table. [`super::tokens`] reads it.

use Alphabet::{Alphanumeric, Base64, Dotted, Hex, Upper, UrlSafe, Word};
use Proof::{Label, Prefix, Randomness};

pub struct Format {
    pub kind: &'static str,
    /// Three bytes or more each.
    pub prefixes: &'static [&'static str],
    pub alphabet: Alphabet,
    /// The least length after the prefix. Vendors lengthen their tokens, so a longer one is taken whole.
    pub length: usize,
    pub exact: bool,
    pub proof: Proof,
}

#[derive(Clone, Copy)]
pub enum Alphabet {
    Hex,
    /// Capitals and digits.
    Upper,
    Alphanumeric,
    /// Also `_`.
    Word,
    /// Also `_` and `-`.
    UrlSafe,
    /// Also `_`, `-` and `.`.
    Dotted,
    Base64,
}

/// What tells a token from ordinary text.
#[derive(Clone, Copy, PartialEq)]
pub enum Proof {
    /// The prefix and length are enough.
    Prefix,
    /// Identifiers begin this way too, so the rest must look random.
    Randomness,
    /// The token has no prefix. It is the random value that follows this label, and the label stays.
    Label,
}

impl Alphabet {
    pub fn has(self, byte: u8) -> bool {
        match self {
            Hex => byte.is_ascii_hexdigit(),
            Upper => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Alphanumeric => byte.is_ascii_alphanumeric(),
            Word => byte.is_ascii_alphanumeric() || byte == b'_',
            UrlSafe => byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'),
            Dotted => byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.'),
            Base64 => byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'='),
        }
    }

    /// How many bytes at the start of `bytes` are of this alphabet.
    pub fn run(self, bytes: &[u8]) -> usize {
        bytes.iter().take_while(|&&byte| self.has(byte)).count()
    }
}

type Prefixes = &'static [&'static str];

const fn at_least(
    kind: &'static str,
    prefixes: Prefixes,
    length: usize,
    alphabet: Alphabet,
    proof: Proof,
) -> Format {
    Format {
        kind,
        prefixes,
        alphabet,
        length,
        exact: false,
        proof,
    }
}

const fn exactly(
    kind: &'static str,
    prefixes: Prefixes,
    length: usize,
    alphabet: Alphabet,
    proof: Proof,
) -> Format {
    Format {
        exact: true,
        ..at_least(kind, prefixes, length, alphabet, proof)
    }
}

/// Where two rows match at one place, the earlier names the token.
pub static FORMATS: &[Format] = &[
    // Clouds: these run machines and read storage. An AWS key id is half of a login, and points to the other half.
    exactly(
        "aws-access-key",
        &["AKIA", "ASIA", "ABIA", "ACCA"],
        16,
        Upper,
        Prefix,
    ),
    exactly(
        "aws-secret-key",
        &["SECRET_ACCESS_KEY", "secret_access_key", "SecretAccessKey"],
        40,
        Base64,
        Label,
    ),
    exactly(
        "aws-secret-key",
        &["secretAccessKey", "AWS_SECRET_KEY", "aws_secret_key"],
        40,
        Base64,
        Label,
    ),
    at_least(
        "aws-session-token",
        &["IQoJb3JpZ2lu", "FwoGZXIvYXdz", "FQoGZXIvYXdz"],
        100,
        Base64,
        Prefix,
    ),
    at_least(
        "aws-bedrock-key",
        &["ABSKQmVkcm9ja0FQSUtleS"],
        60,
        Base64,
        Prefix,
    ),
    at_least(
        "azure-key",
        &["AccountKey", "SharedAccessKey"],
        43,
        Base64,
        Label,
    ),
    at_least("google-api-key", &["AIza"], 35, UrlSafe, Prefix),
    at_least("google-oauth-secret", &["GOCSPX-"], 24, UrlSafe, Prefix),
    at_least(
        "google-oauth-token",
        &["ya29.", "1//0"],
        40,
        Dotted,
        Randomness,
    ),
    at_least(
        "digitalocean-token",
        &["dop_v1_", "doo_v1_", "dor_v1_"],
        64,
        Hex,
        Prefix,
    ),
    at_least("heroku-token", &["HRKU-"], 36, UrlSafe, Prefix),
    at_least("fly-token", &["fm2_"], 100, Base64, Prefix),
    at_least("netlify-token", &["nfp_"], 36, Alphanumeric, Randomness),
    at_least("tailscale-key", &["tskey-"], 30, UrlSafe, Randomness),
    // Hosted databases: the data itself.
    at_least(
        "supabase-key",
        &["sbp_", "sb_secret_"],
        30,
        UrlSafe,
        Randomness,
    ),
    at_least(
        "planetscale-token",
        &["pscale_tkn_", "pscale_pw_", "pscale_oauth_"],
        32,
        Dotted,
        Prefix,
    ),
    exactly("databricks-token", &["dapi"], 32, Hex, Prefix),
    // Secret stores: one of these opens many more.
    at_least(
        "vault-token",
        &["hvs.", "hvb.", "hvr."],
        60,
        UrlSafe,
        Randomness,
    ),
    exactly("vault-token", &["hvs."], 24, Alphanumeric, Randomness),
    at_least(
        "doppler-token",
        &["dp.pt.", "dp.st.", "dp.sa.", "dp.ct."],
        40,
        Dotted,
        Randomness,
    ),
    at_least("1password-token", &["ops_eyJ"], 100, UrlSafe, Prefix),
    at_least("age-key", &["AGE-SECRET-KEY-1"], 58, Upper, Prefix),
    at_least("pulumi-token", &["pul-"], 40, Hex, Prefix),
    // Forges and CI: write access to source.
    at_least(
        "github-token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"],
        30,
        Alphanumeric,
        Prefix,
    ),
    at_least("github-token", &["github_pat_"], 50, Word, Randomness),
    at_least(
        "gitlab-token",
        &["glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "gloas-"],
        20,
        Dotted,
        Prefix,
    ),
    at_least(
        "atlassian-token",
        &["ATATT3", "ATCTT3"],
        100,
        UrlSafe,
        Prefix,
    ),
    at_least(
        "circleci-token",
        &["CCIPAT_", "CCIPRJ_"],
        40,
        Word,
        Randomness,
    ),
    at_least("buildkite-token", &["bkua_"], 40, Alphanumeric, Prefix),
    at_least("sonar-token", &["sqp_", "squ_", "sqa_"], 40, Hex, Prefix),
    // Package registries: publishing under the user's name.
    at_least("npm-token", &["npm_"], 36, Alphanumeric, Prefix),
    at_least("pypi-token", &["pypi-AgE"], 50, UrlSafe, Prefix),
    at_least("rubygems-key", &["rubygems_"], 48, Hex, Prefix),
    exactly("crates-io-token", &["cio"], 32, Alphanumeric, Randomness),
    exactly("nuget-key", &["oy2"], 43, Alphanumeric, Randomness),
    at_least(
        "docker-token",
        &["dckr_pat_", "dckr_oat_"],
        24,
        UrlSafe,
        Prefix,
    ),
    at_least("artifactory-token", &["AKCp"], 69, Alphanumeric, Prefix),
    // AI vendors: billed by use. Many others copy OpenAI's bare `sk-`, so that row names none of them.
    at_least("anthropic-key", &["sk-ant-"], 24, UrlSafe, Randomness),
    at_least(
        "openai-key",
        &["sk-proj-", "sk-svcacct-", "sk-admin-"],
        20,
        UrlSafe,
        Randomness,
    ),
    at_least("openrouter-key", &["sk-or-v1-"], 64, Hex, Prefix),
    at_least("api-key", &["sk-"], 20, UrlSafe, Randomness),
    at_least("huggingface-token", &["hf_"], 34, Alphanumeric, Randomness),
    at_least("groq-key", &["gsk_"], 48, Alphanumeric, Prefix),
    at_least("xai-key", &["xai-"], 60, Alphanumeric, Prefix),
    at_least("perplexity-key", &["pplx-"], 40, Alphanumeric, Prefix),
    exactly("replicate-token", &["r8_"], 37, Alphanumeric, Randomness),
    at_least("nvidia-key", &["nvapi-"], 60, UrlSafe, Prefix),
    at_least("langsmith-key", &["lsv2_pt_", "lsv2_sk_"], 32, Word, Prefix),
    // Payments. Publishable keys (`pk_`) are public by design and pass.
    at_least(
        "stripe-key",
        &["sk_live_", "sk_test_", "rk_live_", "rk_test_"],
        20,
        Alphanumeric,
        Prefix,
    ),
    at_least("webhook-secret", &["whsec_"], 24, Base64, Prefix),
    at_least("square-token", &["sq0atp-", "sq0csp-"], 22, UrlSafe, Prefix),
    at_least(
        "shopify-token",
        &["shpat_", "shpca_", "shppa_", "shpss_"],
        32,
        Hex,
        Prefix,
    ),
    // Chat and mail: reading messages, and sending as the user. A webhook's address is its password.
    at_least(
        "slack-token",
        &["xoxb-", "xoxp-", "xoxa-", "xoxc-", "xoxe-"],
        20,
        UrlSafe,
        Randomness,
    ),
    at_least(
        "slack-token",
        &["xoxr-", "xoxs-", "xapp-"],
        20,
        UrlSafe,
        Randomness,
    ),
    at_least(
        "slack-webhook",
        &["slack.com/services/", "slack.com/workflows/"],
        40,
        Base64,
        Label,
    ),
    at_least("discord-webhook", &["/api/webhooks/"], 60, UrlSafe, Label),
    exactly("telegram-token", &[":AA"], 33, UrlSafe, Randomness),
    at_least("sendgrid-key", &["SG."], 66, Dotted, Randomness),
    exactly("mailgun-key", &["key-"], 32, Hex, Prefix),
    at_least("brevo-key", &["xkeysib-"], 64, UrlSafe, Prefix),
    // Work tools and monitoring: private documents and logs.
    at_least("linear-key", &["lin_api_"], 40, Alphanumeric, Prefix),
    at_least("notion-token", &["ntn_"], 40, Alphanumeric, Prefix),
    at_least("figma-token", &["figd_"], 40, UrlSafe, Randomness),
    at_least("postman-key", &["PMAK-"], 59, UrlSafe, Prefix),
    at_least("sentry-token", &["sntryu_"], 64, Hex, Prefix),
    at_least("grafana-token", &["glsa_"], 41, Word, Randomness),
    at_least("grafana-token", &["glc_eyJ"], 32, Base64, Prefix),
    exactly("new-relic-key", &["NRAK-"], 27, Upper, Prefix),
];
