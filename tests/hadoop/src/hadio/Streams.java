package hadio;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;

/** Whole files through the codec that their suffix names. */
final class Streams {
  private static final int BUFFER = 1 << 16;

  private Streams() {}

  /** Encodes a file in writes of {@code writeSize} bytes, and returns how many it read. */
  static long encode(Configuration conf, String input, String output, int writeSize)
      throws IOException {
    try (InputStream in = new FileInputStream(input);
        OutputStream out = codecOf(conf, output).createOutputStream(create(output))) {
      return copy(in, out, writeSize);
    }
  }

  /** Decodes a file, and returns how many bytes that gave. */
  static long decode(Configuration conf, String input, String output) throws IOException {
    try (InputStream stored = new BufferedInputStream(new FileInputStream(input), BUFFER);
        InputStream in = codecOf(conf, input).createInputStream(stored);
        OutputStream out = new FileOutputStream(output)) {
      return copy(in, out, BUFFER);
    }
  }

  static OutputStream create(String path) throws IOException {
    Files.createDirectories(Paths.get(path).getParent());
    return new BufferedOutputStream(new FileOutputStream(path), BUFFER);
  }

  private static CompressionCodec codecOf(Configuration conf, String path) throws IOException {
    CompressionCodec codec = new CompressionCodecFactory(conf).getCodec(new Path(path));
    if (codec == null) {
      throw new IOException("Hadoop has no codec for " + path);
    }
    return codec;
  }

  private static long copy(InputStream in, OutputStream out, int size) throws IOException {
    byte[] buffer = new byte[size];
    long total = 0;
    for (int n; (n = in.read(buffer)) > 0; total += n) {
      out.write(buffer, 0, n);
    }
    return total;
  }
}
