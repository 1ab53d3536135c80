//! What a name claims about its value: `db_password` much, `key` little, `password_label` nothing.

use super::cursor::{Cursor, is_in_name};
use crate::secrets::learn::ABOUT_A_SECRET;
use crate::secrets::shape::{is_listed, words};

/// Every name that can claim something holds one of these. Some lack their start, which too many words share.
pub const STEMS: [&str; 29] = [
    "pass", "pwd", "_pw", ".pw", "dpw", "tpw", "bpw", "psk", "_pin", ".pin", "secret", "token",
    "key", "auth", "cred", "salt", "pepper", "ookie", "ssion", "ssid", "ig=", "gnature=", "de=",
    "_pat", "ogin", "nnect", "mnemonic", "mmunity", "hmac",
];

const LONGEST: usize = 120;

/// How readily a literal is taken for a secret.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Claim {
    Nothing,
    /// Mostly something else: `key`, `token_for_page`. Only a long random value is a secret.
    Doubtful,
    /// As often something else: `token`, `maps_key`. A shorter random value is one too.
    Token,
    /// Issued or made up, and seldom a plain word: `api_key`, `client_secret`.
    Key,
    /// Chosen by a person, so it may look like anything.
    Password,
}

/// A word that ends so means a password: `PGPASSWORD`, `storepass`.
const PASSWORD_ENDINGS: &str = "password passwords passwd passphrase passcode storepass keypass requirepass dbpass \
    rootpass adminpass userpass sshpass authpass smtppass masterauth bindpw rootpw dbpw dbpwd psk mnemonic";
/// These mean one too, but `pass` is also a step, `pwd` a folder and `pin` a wire.
const SHORT_FOR_PASSWORD: &str = "pass pwd pw";
const KEY_ENDINGS: &str = "secret secrets apikey apikeys accesskey secretkey privatekey authkey appkey masterkey \
    authtoken accesstoken apitoken";
const DOUBTFUL: &str = "key keys token tokens auth authorization credential credentials creds salt pepper pat cookie \
    hmac session sessionid jsessionid phpsessid";

/// Before `key` or `token`, these leave no doubt.
const MAKES_IT_SECRET: &str = "access account admin aes api app auth bearer bot client crypto decryption deploy \
    encryption hmac jwt licence license master oauth personal private refresh secret service shared signing \
    subscription webhook";
/// Before `key` or `token`, these make it something else, however random it looks.
const MAKES_IT_ORDINARY: &str = "asset cache column commit composite content continuation contract cursor dedup dedupe \
    design field file fingerprint foreign gpg group host i18n idempotence idempotency image index issue item lock lookup \
    next object page pagination parent partition pgp prev pub publishable range record restore resume row shard site \
    sort translation unique verifying websocket";
/// Anywhere in a name, these say that the value is safe to show.
const SAFE_FORMS: &str = "public hashed encrypted crypted sealed masked obfuscated";
/// A name that starts so asks about a secret, and what it is given says which.
const QUESTIONS: &str =
    "get find fetch read load lookup has is remove delete forgot show hide require requires use";
/// At a name's end, these say which one or in what form, and leave the claim as it is.
const VARIANTS: &str = "b backup base bytes clear cleartext confirm confirmation current data default dev development \
    encoded fallback hex live local new old plain plaintext previous primary prod production qa raw sandbox secondary \
    stage staging str string test text uat v val value";
/// With [`ABOUT_A_SECRET`]: a name that ends so speaks of a secret and holds none.
const ABOUT: &str = "address alias at attr attribute button certificate cert chars charset checksum class code color column \
    count crt description digest doc element err error event example field fingerprint hash help hint icon identifier ids \
    index input label link location message msg names param parameter pattern placeholder property ref regex regexp \
    route rule rules selector sha size tag template thumbprint title tooltip uid uuid var variable version";

/// A whole name in a file.
pub struct Name<'a> {
    pub start: Cursor<'a>,
    pub end: Cursor<'a>,
}

impl<'a> Name<'a> {
    /// The name of which `stem` is a part.
    pub fn around(stem: Cursor<'a>) -> Self {
        let ahead = stem.rest().iter().take_while(|&&byte| is_in_name(byte));
        let behind = stem.before().iter().rev();
        let behind = behind.take_while(|&&byte| is_in_name(byte));
        let mut start = stem.moved_to(stem.at - behind.count());
        // The `n` of `\n` is no part of it.
        if start.follows(b"\\") && start.sees(b"nrt") && start.at < stem.at {
            start.at += 1;
        }
        let end = stem.moved_to(stem.at + ahead.count());
        Self { start, end }
    }

    /// As it is written.
    pub fn text(&self) -> &'a [u8] {
        &self.end.before()[self.start.at..]
    }

    /// Whether it is a parameter in a URL's query or a form's body.
    pub fn is_in_query(&self) -> bool {
        let is_joined = self.start.follows(b"?&") || self.start.before().ends_with(b"&amp;");
        is_joined && self.end.sees(b"=")
    }

    /// Whether it may be the verb, as in `pass(x)` and "pass `x` to it".
    pub fn may_be_a_verb(&self) -> bool {
        let own = self.text().rsplit(|&byte| byte == b'.').next();
        let first = words(own.unwrap_or_default()).next();
        first.is_some_and(|first| is_listed("pass", first))
    }

    /// Whether it takes a user and a password, as `login("ann", "…")` and `auth=("ann", "…")` do.
    pub fn takes_a_login(&self) -> bool {
        const CALLS: &str =
            "auth authenticate authentication credential credentials login connect connection";
        let text = self.text();
        let last = words(text).last().unwrap_or_default();
        is_listed(CALLS, last) || text.ends_with(b"PasswordToken")
    }

    /// What it claims where it stands.
    pub fn claim(&self) -> Claim {
        let text = self.text();
        // Helm charts annotate a pod with `checksum/secret`, which is a hash.
        if text.len() > LONGEST || self.start.before().ends_with(b"checksum/") {
            return Claim::Nothing;
        }
        if self.is_in_query()
            && is_listed("sig signature x-amz-signature x-goog-signature code", text)
        {
            return Claim::Doubtful;
        }
        let mut arguments = self.end;
        arguments.take_while(|byte| b" =:".contains(&byte));
        if arguments.sees(b"([") && self.takes_a_login() {
            return Claim::Password;
        }
        claim_of(self.with_word_before())
    }

    /// `API key` and `public key` are written with a space too.
    fn with_word_before(&self) -> &'a [u8] {
        let text = self.text();
        match self.start.line_before().strip_suffix(b" ") {
            Some(before) if is_listed("key token", text) => {
                let word = before.iter().rev().take_while(|b| b.is_ascii_alphabetic());
                &self.end.before()[self.start.at - 1 - word.count()..]
            }
            _ => text,
        }
    }
}

/// What a name claims by its words alone.
pub fn claim_of(name: &[u8]) -> Claim {
    let mut all = Vec::from_iter(words(name));
    let own_name = name.rsplit(|&byte| byte == b'.').next().unwrap_or(name);
    let own = Vec::from_iter(words(own_name));
    let asks = own.len() > 1 && is_listed(QUESTIONS, own[0]);
    if asks || own.iter().any(|word| is_listed(SAFE_FORMS, word)) {
        return Claim::Nothing;
    }
    while all.len() > 1 && is_listed(VARIANTS, all[all.len() - 1]) {
        all.pop();
    }
    let Some((&last, earlier)) = all.split_last() else {
        return Claim::Nothing;
    };
    let before = earlier.last().copied().unwrap_or_default();
    if let Some(claim) = claim_of_head(before, last) {
        return claim;
    }
    if is_listed("session secret", before) && is_listed("id", last) {
        return Claim::Doubtful;
    }
    if is_listed(ABOUT_A_SECRET, last) || is_listed(ABOUT, last) {
        return Claim::Nothing;
    }
    // `PASSWORD_ALICE` and `api_key_maps` say whose it is, but `password_strength` has the same shape.
    let mut before: &[u8] = b"";
    for &word in earlier {
        match claim_of_head(before, word) {
            Some(Claim::Password) if !is_listed(SHORT_FOR_PASSWORD, word) => return Claim::Key,
            Some(Claim::Key) => return Claim::Doubtful,
            _ if is_listed("token", word) => return Claim::Doubtful,
            _ => before = word,
        }
    }
    Claim::Nothing
}

/// The claim of a name that ends in these two words, if the last one speaks of a secret.
fn claim_of_head(before: &[u8], last: &[u8]) -> Option<Claim> {
    let claim = if ends_with_any(last, PASSWORD_ENDINGS) {
        Claim::Password
    } else if is_listed(SHORT_FOR_PASSWORD, last) {
        match before {
            [] => Claim::Key,
            _ if is_listed(
                "render proxy fastcgi uwsgi grpc first second last old",
                before,
            ) =>
            {
                Claim::Nothing
            }
            _ => Claim::Password,
        }
    } else if is_listed("pin", last) && is_listed("admin card user sim security hsm token", before)
        || is_listed("community", last) && is_listed("snmp ro rw", before)
    {
        Claim::Password
    } else if is_listed("key keys token tokens", last) && is_listed(MAKES_IT_SECRET, before) {
        Claim::Key
    } else if ends_with_any(last, KEY_ENDINGS) {
        if is_listed("existing pull tls", before) {
            Claim::Nothing
        } else {
            Claim::Key
        }
    } else if is_listed(DOUBTFUL, last) {
        // A salt with no other name is that of a stored hash.
        let is_plain_salt = before.is_empty() && is_listed("salt", last);
        if is_plain_salt || is_listed(MAKES_IT_ORDINARY, before) {
            Claim::Nothing
        } else if before.is_empty() && is_listed("key keys", last) {
            Claim::Doubtful
        } else {
            Claim::Token
        }
    } else {
        return None;
    };
    Some(claim)
}

/// Whether this word speaks of a secret, as the words of a label or a field's name do.
pub fn is_secret_word(word: &[u8]) -> bool {
    claim_of_head(b"", word).is_some() && !is_listed("salt pepper cookie pat", word)
}

fn ends_with_any(word: &[u8], endings: &str) -> bool {
    endings.split(' ').any(|ending| {
        let start = word.len().checked_sub(ending.len());
        start.is_some_and(|start| word[start..].eq_ignore_ascii_case(ending.as_bytes()))
    })
}
