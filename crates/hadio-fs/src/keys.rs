//! The settings of the remote stores.

use hadio_conf::Key;

pub(crate) const DEFAULT_FS: Key = Key::new("fs.defaultFS").old_names(&["fs.default.name"]);
pub(crate) const FAILOVER_ATTEMPTS: Key = Key::new("dfs.client.failover.max.attempts");
pub(crate) const NAME_NODE_PRINCIPAL: Key = Key::new("dfs.namenode.kerberos.principal");

pub(crate) const ENDPOINT: Key = Key::new("fs.s3a.endpoint");
pub(crate) const REGION: Key = Key::new("fs.s3a.endpoint.region");
pub(crate) const PATH_STYLE: Key = Key::new("fs.s3a.path.style.access");
pub(crate) const SSL: Key = Key::new("fs.s3a.connection.ssl.enabled").default("true");
pub(crate) const TIMEOUT: Key = Key::new("fs.s3a.connection.timeout").default("200s");
pub(crate) const RETRY_LIMIT: Key = Key::new("fs.s3a.retry.limit").default("7");
pub(crate) const RETRY_INTERVAL: Key = Key::new("fs.s3a.retry.interval").default("500ms");
pub(crate) const PART_SIZE: Key = Key::new("fs.s3a.multipart.size").default("8m");
pub(crate) const ACCESS_KEY: Key = Key::new("fs.s3a.access.key");
pub(crate) const SECRET_KEY: Key = Key::new("fs.s3a.secret.key");
pub(crate) const SESSION_TOKEN: Key = Key::new("fs.s3a.session.token");
pub(crate) const PROVIDERS: Key = Key::new("fs.s3a.aws.credentials.provider");
pub(crate) const ENCRYPTION: Key =
    Key::new("fs.s3a.encryption.algorithm").old_names(&["fs.s3a.server-side-encryption-algorithm"]);
pub(crate) const ENCRYPTION_KEY: Key =
    Key::new("fs.s3a.encryption.key").old_names(&["fs.s3a.server-side-encryption.key"]);

/// The keys of HDFS and S3. The HDFS client is also given every `dfs.`, `hadoop.` and `ipc.` key.
pub const KEYS: &[Key] = &[
    DEFAULT_FS,
    FAILOVER_ATTEMPTS,
    NAME_NODE_PRINCIPAL,
    ENDPOINT,
    REGION,
    PATH_STYLE,
    SSL,
    TIMEOUT,
    RETRY_LIMIT,
    RETRY_INTERVAL,
    PART_SIZE,
    ACCESS_KEY,
    SECRET_KEY,
    SESSION_TOKEN,
    PROVIDERS,
    ENCRYPTION,
    ENCRYPTION_KEY,
];
