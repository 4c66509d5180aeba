package hadio;

import java.io.FileInputStream;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.SequenceFile.Reader;
import org.apache.hadoop.io.SequenceFile.Writer;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.util.LineReader;

/** SequenceFiles whose values are lines, and whose keys number them from 0. */
final class SequenceFiles {
  private SequenceFiles() {}

  /** Writes each line of {@code input} as a record, and returns how many there were. */
  static long write(Configuration conf, String input, String output, String layout, String codec)
      throws IOException {
    Writer.Option compression =
        Writer.compression(
            CompressionType.valueOf(layout),
            new CompressionCodecFactory(conf).getCodecByName(codec));
    try (LineReader lines = new LineReader(new FileInputStream(input), 1 << 16);
        Writer writer =
            SequenceFile.createWriter(
                conf,
                Writer.file(new Path(output)),
                Writer.keyClass(LongWritable.class),
                Writer.valueClass(Text.class),
                compression)) {
      LongWritable number = new LongWritable();
      for (Text line = new Text(); lines.readLine(line) > 0; number.set(number.get() + 1)) {
        writer.append(number, line);
      }
      return number.get();
    }
  }

  /** Reads every record, and returns the sum of the keys and of the values' lengths. */
  static long scan(Configuration conf, String input) throws IOException {
    try (Reader reader = new Reader(conf, Reader.file(new Path(input)))) {
      LongWritable number = new LongWritable();
      long sum = 0;
      for (Text line = new Text(); reader.next(number, line); ) {
        sum += number.get() + line.getLength();
      }
      return sum;
    }
  }
}
