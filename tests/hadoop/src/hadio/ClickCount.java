package hadio;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.mapred.LocalJobRunner;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.CombineTextInputFormat;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.LongSumReducer;

/** Clicks by button as a MapReduce job, written to be fast: combined splits, and no strings. */
final class ClickCount {
  private static final Text CLICK = new Text("action=click");
  private static final LongWritable ONE = new LongWritable(1);

  private ClickCount() {}

  /** Runs the job on all cores, with the settings of a site file. */
  static String run(Configuration conf, String siteFile, String input, String output)
      throws IOException, InterruptedException, ClassNotFoundException {
    conf.addResource(new Path(siteFile));
    conf.setInt(LocalJobRunner.LOCAL_MAX_MAPS, Runtime.getRuntime().availableProcessors());
    // The client would otherwise notice the end up to five seconds late.
    conf.setInt(Job.COMPLETION_POLL_INTERVAL_KEY, 20);

    Job job = Job.getInstance(conf, "clicks by button");
    job.setInputFormatClass(CombineTextInputFormat.class);
    job.setMapperClass(Clicks.class);
    job.setCombinerClass(LongSumReducer.class);
    job.setReducerClass(LongSumReducer.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(LongWritable.class);
    FileInputFormat.addInputPath(job, new Path(input));
    FileInputFormat.setInputDirRecursive(job, true);
    FileOutputFormat.setOutputPath(job, new Path(output));
    if (!job.waitForCompletion(false)) {
      throw new IOException("the job failed: " + job.getStatus().getFailureInfo());
    }
    return "";
  }

  static final class Clicks extends Mapper<LongWritable, Text, Text, LongWritable> {
    private final Text button = new Text();

    @Override
    protected void map(LongWritable offset, Text line, Context context)
        throws IOException, InterruptedException {
      int start = 0;
      for (int column = 1; column < 8; column++) {
        start = fieldEnd(line, start) + 1;
      }
      int end = fieldEnd(line, start);
      byte[] bytes = line.getBytes();
      if (end < line.getLength()
          && WritableComparator.compareBytes(
                  bytes, start, end - start, CLICK.getBytes(), 0, CLICK.getLength())
              == 0) {
        button.set(bytes, end + 1, fieldEnd(line, end + 1) - end - 1);
        context.write(button, ONE);
      }
    }

    private static int fieldEnd(Text line, int start) {
      byte[] bytes = line.getBytes();
      int end = start;
      while (end < line.getLength() && bytes[end] != '\t') {
        end++;
      }
      return end;
    }
  }
}
