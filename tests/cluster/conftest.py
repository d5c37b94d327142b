import shutil

import pytest

from fyke.cluster.sessions import has_java, spark_session
from fyke.cluster.streaming.jars import kafka_jars
from tests.conftest import require

QUICK_JVM = (
    "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC "
    "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
)
"""A test's JVM spends its time on loading classes, and ends before a second compiler repays."""


@pytest.fixture(scope="session")
def spark():
    """The command uses this session too, when it is called in this process."""
    require("Spark", [] if has_java() else ["java"])
    settings = {
        "spark.sql.shuffle.partitions": "2",
        "spark.driver.extraJavaOptions": QUICK_JVM,
        "spark.jars": ",".join(kafka_jars() if shutil.which("mvn") else []),
    }
    session = spark_session("local[2]", settings)
    session.sparkContext.setLogLevel("ERROR")
    yield session
    session.stop()
