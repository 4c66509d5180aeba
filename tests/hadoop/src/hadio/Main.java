package hadio;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.util.VersionInfo;

/**
 * Real Hadoop, for the interop tests and the benchmarks.
 *
 * <p>Runs the command in its arguments. With none, it answers requests as
 * xtask/toolbox/src/server.rs describes.
 */
public final class Main {
  private Main() {}

  public static void main(String[] args) throws Exception {
    Configuration conf = new Configuration();
    conf.setStrings(
        "io.compression.codecs",
        "com.hadoop.compression.lzo.LzoCodec",
        "com.hadoop.compression.lzo.LzopCodec");
    // hadio writes no .crc files beside local ones, so Hadoop needn't spend time on them either.
    LocalFileSystem local = FileSystem.getLocal(conf);
    local.setWriteChecksum(false);
    local.setVerifyChecksum(false);
    if (args.length > 0) {
      System.out.print(run(conf, args));
    } else {
      serve(conf);
    }
  }

  private static Object run(Configuration conf, String[] words) throws Exception {
    return switch (words[0]) {
      case "version" -> VersionInfo.getVersion();
      case "encode" -> Streams.encode(conf, words[1], words[2], Integer.parseInt(words[3]));
      case "decode" -> Streams.decode(conf, words[1], words[2]);
      case "write-seq" -> SequenceFiles.write(conf, words[1], words[2], words[3], words[4]);
      case "scan-seq" -> SequenceFiles.scan(conf, words[1]);
      case "read-text-splits" -> Splits.readText(conf, words[1], words[2], words[3]);
      case "read-seq-splits" -> Splits.readSequenceFile(conf, words[1], words[2], words[3]);
      case "count-clicks" -> ClickCount.run(conf, words[1], words[2], words[3]);
      default -> throw new IllegalArgumentException("unknown command " + words[0]);
    };
  }

  private static void serve(Configuration conf) throws IOException {
    PrintStream replies = System.out;
    System.setOut(System.err);
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String request; (request = requests.readLine()) != null; ) {
      String status = "ok";
      StringWriter text = new StringWriter();
      long start = System.nanoTime();
      try {
        text.append(run(new Configuration(conf), request.split("\0")).toString());
      } catch (Exception | OutOfMemoryError | InternalError e) {
        status = "error";
        e.printStackTrace(new PrintWriter(text));
      }
      double seconds = (System.nanoTime() - start) / 1e9;
      byte[] body = text.toString().getBytes(UTF_8);
      replies.print(status + " " + seconds + " " + body.length + "\n");
      replies.write(body);
      replies.flush();
    }
  }
}
