"""What spark/driver.py uses of Spark, as awkward as a cluster may be and with no JVM.

Tasks run in any order, away from the driver's folder and variables; some run twice, and either
attempt counts; shuffled blobs arrive in any order. $SPARK_JOBS gets a line for each job, and
$SPARK_BEFORE is a command to run before the first.
"""

import os
import random
import subprocess
import tempfile

chance = random.Random(1)
options = dict(os.environ)


class SparkFiles:
    folder = tempfile.TemporaryDirectory()

    @classmethod
    def get(cls, name):
        return os.path.join(cls.folder.name, name)


class Rdd:
    def __init__(self, tasks):
        self.tasks = tasks

    def run(self):
        outputs = {}
        for index in chance.sample(range(len(self.tasks)), len(self.tasks)):
            attempts = [list(self.tasks[index]()) for _ in range(chance.choice([1, 1, 1, 2]))]
            outputs[index] = chance.choice(attempts)
        return [item for index in sorted(outputs) for item in outputs[index]]

    def flatMap(self, function):
        return self.mapPartitionsWithIndex(
            lambda _, items: (out for item in items for out in function(item)))

    def mapPartitionsWithIndex(self, function):
        return Rdd([lambda i=i, task=task: function(i, task())
                    for i, task in enumerate(self.tasks)])

    def partitionBy(self, count, partition_of):
        pairs = self.run()
        chance.shuffle(pairs)
        return Rdd([lambda i=i: [pair for pair in pairs if partition_of(pair[0]) % count == i]
                    for i in range(count)])

    def collect(self):
        with open(options.get("SPARK_JOBS", os.devnull), "a") as jobs:
            print(len(self.tasks), file=jobs)
        return self.run()


class SparkContext:
    listFiles = []

    @classmethod
    def getOrCreate(cls):
        subprocess.run(options.get("SPARK_BEFORE", ""), shell=True, check=True)
        os.chdir("/")
        for name in options:
            # Whatever else is lost on the way, a task reaches no S3 but the test's own.
            if not name.endswith("SAN_OPTIONS") and name != "AWS_ENDPOINT_URL":
                del os.environ[name]
        return cls()

    def addFile(self, path):
        os.symlink(path, SparkFiles.get(os.path.basename(os.path.realpath(path))))

    def setJobDescription(self, title):
        pass

    def parallelize(self, items, count):
        assert len(items) == count
        return Rdd([lambda item=item: [item] for item in items])
