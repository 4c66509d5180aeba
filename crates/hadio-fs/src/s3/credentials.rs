//! Deciding whose credentials sign the requests. Nothing here opens a socket.

use hadio_conf::{Configuration, Key};
use object_store::aws::AwsCredential;

use super::profile::{Environment, Profile};
use crate::keys::{ACCESS_KEY, PROVIDERS, SECRET_KEY, SESSION_TOKEN};
use crate::remote::Refusal;

/// Holds secrets, so it has no `Debug`.
pub(super) enum Credentials {
    Keys(AwsCredential),
    Anonymous,
    /// A role, by the `object_store` options that lead to it. With none it is the EC2 instance's.
    Role(Vec<(String, String)>),
}

#[derive(Clone, Copy)]
enum Provider {
    Settings,
    Variables,
    Profile,
    WebIdentity,
    Container,
    Instance,
    Anonymous,
}

/// Each of these does nothing unless the user has set something for it.
const UNASKED: &[Provider] = &[
    Provider::Settings,
    Provider::Variables,
    Provider::WebIdentity,
    Provider::Profile,
    Provider::Container,
];

/// What a provider of Hadoop's or of the AWS SDK's stands for.
fn providers_of(class: &str) -> Option<&'static [Provider]> {
    use Provider::*;
    Some(match class.rsplit('.').next()? {
        "SimpleAWSCredentialsProvider" | "TemporaryAWSCredentialsProvider" => &[Settings],
        "EnvironmentVariableCredentialsProvider" => &[Variables],
        "ProfileCredentialsProvider" | "ProfileAWSCredentialsProvider" => &[Profile],
        "WebIdentityTokenCredentialsProvider" | "WebIdentityTokenFileCredentialsProvider" => {
            &[WebIdentity]
        }
        "ContainerCredentialsProvider" => &[Container],
        "InstanceProfileCredentialsProvider" => &[Instance],
        "IAMInstanceCredentialsProvider" | "EC2ContainerCredentialsProviderWrapper" => {
            &[Container, Instance]
        }
        "DefaultAWSCredentialsProviderChain" | "DefaultCredentialsProvider" => {
            &[Variables, WebIdentity, Profile, Container, Instance]
        }
        "AnonymousAWSCredentialsProvider" | "AnonymousCredentialsProvider" => &[Anonymous],
        _ => return None,
    })
}

pub(super) fn choose(
    conf: &Configuration,
    environment: &Environment,
    profile: &Profile,
) -> Result<Credentials, Refusal> {
    let first_of = |providers: &[Provider]| {
        let mut found = providers.iter().map(|it| it.credentials(conf, environment, profile));
        found.find_map(Result::transpose)
    };
    let classes = conf.text(&PROVIDERS)?.unwrap_or_default();
    let mut classes = classes.split(',').map(str::trim).filter(|class| !class.is_empty());
    if classes.clone().next().is_none() {
        return first_of(UNASKED).unwrap_or_else(|| Err(how_to_give_them().into()));
    }
    let found = classes.find_map(|class| match providers_of(class) {
        Some(providers) => first_of(providers),
        None => Some(Err(format!("{}: {class:?} is not supported", PROVIDERS.name).into())),
    });
    found.unwrap_or_else(|| {
        Err(format!("no S3 credentials from any provider in {}", PROVIDERS.name).into())
    })
}

fn how_to_give_them() -> String {
    format!(
        "no S3 credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or {} \
         and {}. Or set {} to IAMInstanceCredentialsProvider for this machine's role, or to \
         AnonymousAWSCredentialsProvider for a public bucket",
        ACCESS_KEY.name, SECRET_KEY.name, PROVIDERS.name
    )
}

impl Provider {
    fn credentials(
        self,
        conf: &Configuration,
        environment: &Environment,
        profile: &Profile,
    ) -> Result<Option<Credentials>, Refusal> {
        let options = |names: &[&str]| {
            let option = |name: &&str| Some((name.to_lowercase(), environment.get(name)?.into()));
            names.iter().map(option).collect::<Option<Vec<_>>>()
        };
        match self {
            Self::Settings => {
                let setting = |key: &Key| conf.text(key).map(|value| (key.name, value));
                keys([setting(&ACCESS_KEY)?, setting(&SECRET_KEY)?, setting(&SESSION_TOKEN)?])
            }
            Self::Variables => keys(
                ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]
                    .map(|name| (name, environment.get(name).map(Into::into))),
            ),
            Self::Profile => {
                let indirect = ["role_arn", "sso_session", "sso_start_url", "credential_process"];
                if let Some(name) = indirect.iter().find(|name| profile.contains_key(**name)) {
                    let advice = "eval \"$(aws configure export-credentials --format env)\"";
                    return Err(format!("a profile's {name} is not supported; run {advice}").into());
                }
                keys(
                    ["aws_access_key_id", "aws_secret_access_key", "aws_session_token"]
                        .map(|name| (name, profile.get(name).cloned())),
                )
            }
            Self::WebIdentity => {
                let extras = ["AWS_ROLE_SESSION_NAME", "AWS_ENDPOINT_URL_STS"];
                let extras = extras.into_iter().filter_map(|name| options(&[name])).flatten();
                let needed = options(&["AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"]);
                Ok(needed.map(|needed| Credentials::Role(extras.chain(needed).collect())))
            }
            Self::Container => {
                let pod = [
                    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
                    "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
                ];
                let task = options(&["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"]);
                Ok(task.or_else(|| options(&pod)).map(Credentials::Role))
            }
            Self::Instance => {
                let disabled = environment.get("AWS_EC2_METADATA_DISABLED");
                let endpoint = environment.get("AWS_EC2_METADATA_SERVICE_ENDPOINT");
                let option =
                    |url: &str| ("aws_metadata_endpoint".into(), url.trim_end_matches('/').into());
                let allowed = !disabled.is_some_and(|value| value.eq_ignore_ascii_case("true"));
                Ok(allowed.then(|| Credentials::Role(Vec::from_iter(endpoint.map(option)))))
            }
            Self::Anonymous => Ok(Some(Credentials::Anonymous)),
        }
    }
}

/// From the names and values of a key's id, its secret and a session's token.
fn keys(found: [(&str, Option<String>); 3]) -> Result<Option<Credentials>, Refusal> {
    let is_broken = |value: &String| value.contains(char::is_control);
    if let Some((name, _)) = found.iter().find(|(_, value)| value.iter().any(is_broken)) {
        return Err(format!("{name} has a line break or another control character in it").into());
    }
    match found.map(|(name, value)| (name, value.filter(|value| !value.is_empty()))) {
        [(_, Some(key_id)), (_, Some(secret_key)), (_, token)] => {
            Ok(Some(Credentials::Keys(AwsCredential { key_id, secret_key, token })))
        }
        [(_, None), (_, None), _] => Ok(None),
        [(set, Some(_)), (unset, None), _] | [(unset, None), (set, Some(_)), _] => {
            Err(format!("{set} is set, but {unset} is not").into())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Names in capitals are variables, and others are settings.
    fn chosen(given: &[(&str, &str)]) -> String {
        let home = tempfile::tempdir().unwrap();
        let file = home.path().join("credentials");
        let text = "\u{feff}[work]\r\nAWS_ACCESS_KEY_ID = work\r\naws_secret_access_key=s\r\n\
                    [sso]\nsso_session = x\n";
        std::fs::write(&file, text).unwrap();
        let mut conf = Configuration::new();
        let mut environment = Environment(
            [("AWS_SHARED_CREDENTIALS_FILE".into(), file.display().to_string())].into(),
        );
        for &(name, value) in given {
            conf.set(name, value);
            environment.0.insert(name.into(), value.into());
        }
        match environment.profile().and_then(|profile| choose(&conf, &environment, &profile)) {
            Ok(Credentials::Keys(keys)) => format!("keys {}", keys.key_id),
            Ok(Credentials::Anonymous) => "anonymous".into(),
            Ok(Credentials::Role(options)) => format!("role {}", options.len()),
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn the_first_source_that_is_set_wins_and_a_role_must_be_asked_for() {
        let settings = [(ACCESS_KEY.name, "conf"), (SECRET_KEY.name, "s")];
        let variables = [("AWS_ACCESS_KEY_ID", "env"), ("AWS_SECRET_ACCESS_KEY", "s")];
        let work = [("AWS_PROFILE", "work")];
        let role = (PROVIDERS.name, "org.apache.hadoop.fs.s3a.auth.IAMInstanceCredentialsProvider");
        for (given, want) in [
            (&[&settings[..], &variables, &work].concat()[..], "keys conf"),
            (&[&variables[..], &work].concat(), "keys env"),
            (&work, "keys work"),
            (&[], "no S3 credentials. Set AWS_ACCESS_KEY_ID"),
            (&variables[1..], "AWS_SECRET_ACCESS_KEY is set, but AWS_ACCESS_KEY_ID is not"),
            (&[("AWS_SESSION_TOKEN", "a\nb")], "AWS_SESSION_TOKEN has a line break"),
            (&[("AWS_PROFILE", "play")], "AWS_PROFILE: there is no profile \"play\""),
            (&[("AWS_PROFILE", "sso")], "a profile's sso_session is not supported"),
            (&[role], "role 0"),
            (&[role, ("AWS_EC2_METADATA_DISABLED", "TRUE")], "no S3 credentials from any"),
            (&[("AWS_WEB_IDENTITY_TOKEN_FILE", "/t"), ("AWS_ROLE_ARN", "r")], "role 2"),
            (&[(PROVIDERS.name, "AnonymousAWSCredentialsProvider"), work[0]], "anonymous"),
            (&[(PROVIDERS.name, "com.example.Own")], "fs.s3a.aws.credentials.provider: \"com"),
        ] {
            let found = chosen(given);
            assert!(found.starts_with(want), "{given:?}: {found}");
        }
    }
}
