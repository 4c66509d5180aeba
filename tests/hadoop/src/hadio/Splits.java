package hadio;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.function.Function;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.SequenceFileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;

/** Reads a file or folder split by split, as a job's map tasks would, and counts the splits. */
final class Splits {
  private Splits() {}

  /** Writes each record as a line. */
  static int readText(Configuration conf, String input, String output, String splitSize)
      throws IOException, InterruptedException {
    return read(new TextInputFormat(), key -> "", job(conf, input, splitSize), output);
  }

  /** Writes each record as a line of its key, a tab, and the bytes of its value. */
  static int readSequenceFile(Configuration conf, String input, String output, String splitSize)
      throws IOException, InterruptedException {
    Job job = job(conf, input, splitSize);
    return read(new SequenceFileInputFormat<>(), key -> key + "\t", job, output);
  }

  private static Job job(Configuration conf, String input, String splitSize) throws IOException {
    Job job = Job.getInstance(conf);
    FileInputFormat.addInputPath(job, new Path(input));
    FileInputFormat.setMaxInputSplitSize(job, Long.parseLong(splitSize));
    return job;
  }

  private static <K, V> int read(
      FileInputFormat<K, V> format, Function<K, String> prefix, Job job, String output)
      throws IOException, InterruptedException {
    TaskAttemptContext task =
        new TaskAttemptContextImpl(job.getConfiguration(), new TaskAttemptID());
    List<InputSplit> splits = format.getSplits(job);
    try (OutputStream out = Streams.create(output)) {
      for (InputSplit split : splits) {
        try (RecordReader<K, V> reader = format.createRecordReader(split, task)) {
          reader.initialize(split, task);
          while (reader.nextKeyValue()) {
            out.write(prefix.apply(reader.getCurrentKey()).getBytes(UTF_8));
            out.write(bytes(reader.getCurrentValue()));
            out.write('\n');
          }
        }
      }
    }
    return splits.size();
  }

  private static byte[] bytes(Object value) {
    return value instanceof Text text ? text.copyBytes() : value.toString().getBytes(UTF_8);
  }
}
