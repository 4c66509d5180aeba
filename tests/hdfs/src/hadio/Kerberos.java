package hadio;

import java.io.File;
import java.nio.file.Files;
import java.util.Properties;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.minikdc.MiniKdc;
import org.apache.hadoop.security.UserGroupInformation;

/** A realm on loopback, with the cluster's principals and the user alice. */
final class Kerberos {
  private Kerberos() {}

  /** Leaves alice.keytab and krb5.conf in {@code home}, and makes {@code conf} demand a login. */
  static void start(File home, Configuration conf) throws Exception {
    Properties settings = MiniKdc.createConf();
    settings.setProperty(MiniKdc.KDC_BIND_ADDRESS, "127.0.0.1");
    MiniKdc kdc = new MiniKdc(settings, new File(home, "kdc"));
    kdc.start();
    File keytab = new File(home, "hdfs.keytab");
    kdc.createPrincipal(keytab, "hdfs/localhost", "HTTP/localhost");
    kdc.createPrincipal(new File(home, "alice.keytab"), "alice");
    Files.writeString(
        new File(home, "krb5.conf").toPath(),
        """
        [libdefaults]
          default_realm = %1$s
          udp_preference_limit = 1
          dns_lookup_kdc = false
          dns_canonicalize_hostname = false
        [realms]
          %1$s = {
            kdc = 127.0.0.1:%2$d
          }
        """
            .formatted(kdc.getRealm(), kdc.getPort()));

    conf.set("hadoop.security.authentication", "kerberos");
    for (String node : new String[] {"namenode", "datanode"}) {
      conf.set("dfs." + node + ".kerberos.principal", "hdfs/localhost@" + kdc.getRealm());
      conf.set("dfs." + node + ".keytab.file", keytab.getPath());
    }
    conf.set("dfs.web.authentication.kerberos.principal", "HTTP/localhost@" + kdc.getRealm());
    conf.set("dfs.block.access.token.enable", "true");
    conf.set("dfs.data.transfer.protection", "privacy");
    // The web pages are not used, and would otherwise need a certificate.
    conf.set("ignore.secure.ports.for.testing", "true");
    UserGroupInformation.setConfiguration(conf);
  }
}
