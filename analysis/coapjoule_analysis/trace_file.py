"""A trace as a Parquet file, with what is not a signal in its metadata."""

import io
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from coapjoule_analysis.files import write_whole
from coapjoule_analysis.trace import Samples, Trace

METADATA_KEY = b"coapjoule"

DAMAGE = (OSError, ValueError, KeyError, TypeError, pa.ArrowException)
"""What reading a damaged file can raise."""


def save_trace(path: Path, trace: Trace) -> None:
    signals = {"current_a": trace.current_a, "voltage_v": trace.voltage_v, "marker": trace.marker}
    # Meters deliver single precision, so nothing is lost.
    columns = {k: v.astype(np.float32) for k, v in signals.items() if isinstance(v, np.ndarray)}
    facts = {
        "interval_s": trace.interval_s,
        "source": trace.source,
        "zero_a": trace.zero_a,
        "voltage_source": trace.voltage_source,
        "voltage_v": None if "voltage_v" in columns else trace.voltage_v,
    }
    file = io.BytesIO()
    pq.write_table(
        pa.table(columns, metadata={METADATA_KEY: json.dumps(facts)}),
        file,
        compression="zstd",
        use_dictionary=False,
        use_byte_stream_split=True,
        write_page_checksum=True,
    )
    write_whole(path, file.getvalue())


def load_trace(path: Path) -> Trace:
    with pq.ParquetFile(path, page_checksum_verification=True) as file:
        table = file.read(use_threads=False)
    facts = json.loads(table.schema.metadata[METADATA_KEY])
    signals: dict[str, Samples] = {
        name: table[name].to_numpy().astype(np.float64) for name in table.column_names
    }
    return Trace(
        interval_s=float(facts["interval_s"]),
        current_a=signals["current_a"],
        voltage_v=signals["voltage_v"] if "voltage_v" in signals else float(facts["voltage_v"]),
        voltage_source=facts["voltage_source"],
        marker=signals.get("marker"),
        zero_a=float(facts["zero_a"]),
        modelled=facts["source"] == "modelled",
    )
