// The report, read from what data.c and operator_data.c wrote.

export const report = JSON.parse(document.getElementById("data").textContent);

function numbers(series) {
  return series === "" ? [] : series.split(" ").map(Number);
}

function readOutput([name, format, absmax, callsPerPoint, magnitudes, steps, badCalls]) {
  const limit = report.limits[report.texts[format]];
  return {
    name: report.texts[name],
    format: report.texts[format],
    absmax,
    limit,
    headroom: Math.log2(limit) - Math.log2(absmax),
    callsPerPoint,
    series: { magnitudes, steps: report.texts[steps], badCalls: report.texts[badCalls] },
  };
}

function readOperator(fields, index) {
  const [name, label, method, uncheckedReason, fallbackReason] = fields
    .slice(0, 5)
    .map((text) => report.texts[text]);
  const [rank, calls, uncheckedCalls, badCalls, lastStep, gpuSeconds, frames] = fields.slice(5);
  const outputs = fields.at(-1).map(readOutput);
  return {
    index,
    name,
    label,
    method,
    uncheckedReason,
    fallbackReason,
    rank,
    calls,
    uncheckedCalls,
    badCalls,
    lastStep,
    gpuSeconds,
    stack: frames.map((text) => report.texts[text]),
    outputs,
    tightest: outputs.reduce((a, b) => (b.headroom < a.headroom ? b : a), outputs[0]),
    findings: [],
  };
}

export const operators = report.operators.map(readOperator);
for (const finding of report.findings) {
  operators[finding.operator].findings.push(finding);
}

export const firstBad = report.findings[report.firstBad];

export const ranks = [...new Set(operators.map((operator) => operator.rank))].sort((a, b) => a - b);

// A history's points. `magnitude` is negative where no call was checked, and `step` is 0 if unknown.
export function pointsOf(output) {
  const steps = numbers(output.series.steps);
  const badCalls = numbers(output.series.badCalls);
  return numbers(output.series.magnitudes).map((magnitude, i) => ({
    magnitude,
    step: steps[i],
    call: i * output.callsPerPoint + 1,
    isBad: badCalls[i] > 0,
  }));
}

export function headroomOf(operator) {
  return operator.tightest?.headroom ?? Number.POSITIVE_INFINITY;
}

// Asks the table to show an operator.
export function showOperator(operator) {
  document.dispatchEvent(new CustomEvent("show-operator", { detail: operator }));
}
