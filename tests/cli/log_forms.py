"""Ordinary log layouts, each as a template for one entry. They are written to the formats' descriptions."""

from datetime import datetime, timedelta, timezone
from typing import NamedTuple

START = datetime(2025, 3, 14, 12, 59, 57, tzinfo=timezone.utc)
CAPITALS = ("INFO", "WARN", "ERROR")
LOWER = ("info", "warn", "error")
STATUS = ("200", "404", "503")
JAVA = (
    "java.lang.IllegalStateException: no stock",
    "\tat com.example.Depot.take(Depot.java:5)",
    "Caused by: java.io.IOException: reset at 2025-03-14 01:00:00",
    "\t... 2 more",
)
PYTHON = (
    "Traceback (most recent call last):",
    '  File "/srv/app.py", line 3, in load',
    "    return {}[key]",
    "shop.errors.Missing: 'sku'",
)
NODE = ("Error: no stock", "    at take (/srv/app.js:3:9)", "    at main (/srv/app.js:9:1)")
GO = ("goroutine 1 [running]:", "main.take(0x0)", "\t/srv/main.go:9 +0x1d", "main.main()", "\t/srv/main.go:4 +0x17")


class Form(NamedTuple):
    """`line` takes strftime codes, and <ms> <us> <ns> <s> (epoch) <level> <id> <msg>."""

    line: str
    levels: tuple = CAPITALS
    header: str = ""
    footer: str = ""
    trace: tuple = ()
    trace_line: str = "<msg>"
    hours: float = 0  # how far the written clock is ahead of UTC


ISO = "%Y-%m-%dT%H:%M:%S.<ms>Z"
LOCAL = "%Y-%m-%d %H:%M:%S"
CLF = "[%d/%b/%Y:%H:%M:%S +0000]"
SYSLOG = "%b %e %H:%M:%S"

TEXT = {
    "log4j": Form(f"{LOCAL},<ms> [pool-1 worker 2] <level> c.e.Depot - <msg> requestId=<id>", trace=JAVA),
    "spring": Form(
        "%Y-%m-%dT%H:%M:%S.<ms>+01:00 <level> 7 --- [nio-8080-exec-1] c.e.Depot : <msg> [<id>]",
        (" INFO", " WARN", "ERROR"),
        header="  .   ____\n :: Spring Boot ::  (v3.2.0)\n\n",
        trace=JAVA,
        hours=1,
    ),
    "cassandra": Form(f"<level> [Native Transport 3] {LOCAL},<ms> Depot.java:12 - <msg> <id>", trace=JAVA),
    "elasticsearch": Form(
        "[%Y-%m-%dT%H:%M:%S,<ms>][<level>][o.e.n.Node   ] [node-1] <msg> <id>", ("INFO ", "WARN ", "ERROR"), trace=JAVA
    ),
    "kafka": Form(f"[{LOCAL},<ms>] <level> <msg> <id> (kafka.server.KafkaServer)", trace=JAVA),
    "tomcat": Form(
        "%d-%b-%Y %H:%M:%S.<ms> <level> [main] org.apache.catalina.Depot.start <msg> <id>",
        ("INFO", "WARNING", "SEVERE"),
        trace=JAVA,
    ),
    "logback-clock-only": Form("%H:%M:%S.<ms> [main] <level> c.e.Depot - <msg> <id>", trace=JAVA),
    "jul": Form(
        "%b %d, %Y %-I:%M:%S\u202f%p com.example.Depot take\n<level>: <msg> <id>", ("INFO", "WARNING", "SEVERE")
    ),
    "python-dashes": Form(f"{LOCAL},<ms> - shop.api - <level> - <msg> <id>", trace=PYTHON),
    "python-colons": Form(f"{LOCAL},<ms>:<level>:shop:<msg> <id>", trace=PYTHON),
    "python-level-first": Form(f"<level>:{LOCAL},<ms>:shop:<msg> <id>", trace=PYTHON),
    "django": Form("[%d/%b/%Y %H:%M:%S] <level> [shop.views:12] <msg> <id>", trace=PYTHON),
    "gunicorn": Form(f"[{LOCAL} +0000] [12] [<level>] <msg> <id>", trace=PYTHON),
    "celery": Form(f"[{LOCAL},<ms>: <level>/ForkPoolWorker-1] <msg> <id>", trace=PYTHON),
    "flask": Form(f"[{LOCAL},<ms>] <level> in app: <msg> <id>", trace=PYTHON),
    "airflow": Form("[%Y-%m-%dT%H:%M:%S.<ms>+0000] {task.py:12} <level> - <msg> <id>", trace=PYTHON),
    "loguru": Form(f"{LOCAL}.<ms> | <level>     | shop.api:take:12 - <msg> <id>", trace=PYTHON),
    "structlog": Form(f"{LOCAL} [<level>     ] <msg>      request_id=<id>", LOWER, trace=PYTHON),
    "tornado": Form("[<level> %y%m%d %H:%M:%S web:12] <msg> <id>", ("I", "W", "E"), trace=PYTHON),
    "lambda": Form(f"[<level>]\t{ISO}\t<id>\t<msg>", trace=PYTHON),
    "lambda-node": Form(f"{ISO}\t<id>\t<level>\t<msg>", trace=NODE),
    "zap-console": Form(f'{ISO}\t<level>\tshop/main.go:9\t<msg>\t{{"request_id": "<id>"}}', trace=GO[1:]),
    "slog-default": Form("%Y/%m/%d %H:%M:%S <level> <msg> request_id=<id>", trace=GO),
    "logrus-tty": Form("<level>[%Y-%m-%dT%H:%M:%SZ] <msg>    request_id=<id>", ("INFO", "WARN", "ERRO")),
    "hclog": Form(f"{ISO} [<level>]  agent: <msg>: request_id=<id>"),
    "go-time": Form(f"{LOCAL}.<us> -0700 MST <level> <msg> <id>", hours=-7),
    "env-logger": Form("[%Y-%m-%dT%H:%M:%SZ <level> shop::api] <msg> <id>"),
    "tracing": Form(
        "%Y-%m-%dT%H:%M:%S.<us>Z <level> request{request_id=<id>}: shop::api: <msg>", (" INFO", " WARN", "ERROR")
    ),
    "serilog": Form(f"{LOCAL}.<ms> +02:00 [<level>] <msg> <id>", ("INF", "WRN", "ERR"), hours=2),
    "serilog-console": Form("[%H:%M:%S <level>] <msg> <id>", ("INF", "WRN", "ERR")),
    "nlog": Form(f"{LOCAL}.<ms>0|<level>|Shop.Api|<msg> <id>"),
    "dotnet": Form(f"{LOCAL} <level>: Shop.Api[0]\n      <msg> <id>", ("info", "warn", "fail")),
    "windows-us": Form("%-m/%-d/%Y %-I:%M:%S %p <level> <msg> <id>", ("Information", "Warning", "Error")),
    "german": Form("%d.%m.%Y %H:%M:%S,<ms> <level> <msg> <id>"),
    "two-digit-year": Form("%d/%m/%y %H:%M:%S <level> <msg> <id>"),
    "compact": Form("%Y%m%dT%H%M%S.<ms>Z <level> <msg> <id>"),
    "rfc2822": Form("%a, %d %b %Y %H:%M:%S GMT <level> <msg> <id>"),
    "date-command": Form("%a %b %e %H:%M:%S UTC %Y <level>: <msg> <id>"),
    "js-date": Form("%a %b %d %Y %H:%M:%S GMT+0100 (Central European Standard Time) <level> <msg> <id>", hours=1),
    "nest": Form("[Nest] 41  - %m/%d/%Y, %-I:%M:%S %p <level> [Shop] <msg> <id>", ("    LOG", "   WARN", "  ERROR")),
    "pino-pretty": Form("[%H:%M:%S.<ms>] <level> (41): <msg>\n    reqId: <id>", trace=NODE),
    "winston": Form(f"{ISO} [shop] <level>: <msg> <id>", LOWER, trace=NODE),
    "monolog": Form(
        '[%Y-%m-%dT%H:%M:%S.<us>+00:00] app.<level>: <msg> {"request_id":"<id>"} []', ("INFO", "WARNING", "ERROR")
    ),
    "php": Form("[%d-%b-%Y %H:%M:%S UTC] PHP <level>:  <msg> <id>", ("Notice", "Warning", "Fatal error")),
    "php-zone": Form("[%d-%b-%Y %H:%M:%S] <level>: <msg> <id>", ("NOTICE", "WARNING", "ERROR")),
    "elixir": Form("%H:%M:%S.<ms> request_id=<id> [<level>] <msg>", LOWER),
    "rabbitmq": Form(f"{LOCAL}.<us>+00:00 [<level>] <0.230.0> <msg> <id>", LOWER),
    "mysql": Form(
        "%Y-%m-%dT%H:%M:%S.<us>Z 0 [<level>] [MY-010116] [Server] <msg> <id>", ("System", "Warning", "ERROR")
    ),
    "mongo-3": Form("%Y-%m-%dT%H:%M:%S.<ms>+0000 <level>  NETWORK  [conn1] <msg> <id>", ("I", "W", "E")),
    "clickhouse": Form(
        "%Y.%m.%d %H:%M:%S.<us> [ 41 ] {<id>} <<level>> Query: <msg>", ("Information", "Warning", "Error")
    ),
    "logcat": Form("%m-%d %H:%M:%S.<ms>  1702  2395 <level> Shop: <msg> <id>", ("I", "W", "E")),
    "logcat-time": Form("%m-%d %H:%M:%S.<ms> <level>/Shop( 1702): <msg> <id>", ("I", "W", "E")),
    "minecraft": Form("[%H:%M:%S] [Server thread/<level>]: <msg> <id>"),
    "envoy": Form(f"[{LOCAL}.<ms>][15][<level>][router] [router.cc:12] <msg> <id>", ("info", "warning", "error")),
    "epoch-bracketed": Form("[<s>] <level>: <msg> <id>"),
    "epoch-fraction": Form("<s>.<ms> <level> <msg> <id>"),
    "host-first": Form(f"web-1 {ISO} <level> <msg> <id>", trace=JAVA),
    "time-last": Form(f"<level> <msg> <id> {ISO}"),
}

ACCESS = {
    "combined-vhost": Form(
        f'shop.example:443 192.0.2.1 - ann {CLF} "GET /a?request_id=<id> HTTP/2.0" <level> 500', STATUS
    ),
    "combined-proxies": Form(f'192.0.2.1, 192.0.2.2 - - {CLF} "POST /a HTTP/1.1" <level> 12 "-" "curl" <id>', STATUS),
    "envoy-access": Form(f'[{ISO}] "GET /a HTTP/1.1" <level> - 0 500 3 2 "-" "curl" "<id>" "shop"', STATUS),
    "alb": Form(
        "https %Y-%m-%dT%H:%M:%S.<us>Z app/shop/5 192.0.2.1:2817 10.0.0.1:80 0.001 0.048 0.000 <level> <level> 34 500 "
        '"GET https://shop.example/a?rid=<id> HTTP/1.1" "curl"',
        STATUS,
    ),
    "haproxy": Form(
        f"{SYSLOG} lb-1 haproxy[14]: 192.0.2.1:3317 [%d/%b/%Y:%H:%M:%S.<ms>] web shop/s1 10/0/30/69/109 "
        "<level> 500 - - "
        '---- 1/1/1/1/0 0/0 "GET /a?rid=<id> HTTP/1.1"',
        STATUS,
    ),
    "gin": Form('[GIN] %Y/%m/%d - %H:%M:%S | <level> |  1.2ms |  192.0.2.1 | GET      "/a?rid=<id>"', STATUS),
    "uvicorn": Form(f'{LOCAL},<ms> 192.0.2.1:5100 - "GET /a?rid=<id> HTTP/1.1" <level>', STATUS),
    "squid": Form(
        "<s>.<ms>    123 192.0.2.1 TCP_MISS/<level> 500 GET http://shop.example/a?rid=<id> - DIRECT/-", STATUS
    ),
    "heroku-router": Form(
        '%Y-%m-%dT%H:%M:%S.<us>+00:00 heroku[router]: at=<level> method=GET path="/a" request_id=<id> status=200', LOWER
    ),
    "iis": Form(
        f"{LOCAL} 192.0.2.9 GET /a rid=<id> 443 - 192.0.2.1 <level> 0 500",
        STATUS,
        header="#Software: Microsoft Internet Information Services 10.0\n#Date: 2025-03-14 00:00:00\n"
        "#Fields: date time s-ip cs-method cs-uri-stem cs-uri-query s-port cs-username c-ip "
        "sc-status sc-substatus time-taken\n",
    ),
}

RECORDS = {
    "ecs": Form(f'{{"@timestamp":"{ISO}","log.level":"<level>","message":"<msg>","trace.id":"<id>"}}'),
    "ecs-nested": Form(
        f'{{"@timestamp":"{ISO}","log":{{"level":"<level>"}},"message":"<msg>","trace":{{"id":"<id>"}}}}'
    ),
    "logstash": Form(
        f'{{"@timestamp":"{ISO}","level":"<level>","level_value":20000,"message":"<msg>","mdc":{{"requestId":"<id>"}}}}'
    ),
    "log4j2": Form('{"instant":{"epochSecond":<s>,"nanoOfSecond":1<us>00},"level":"<level>","message":"<msg> <id>"}'),
    "clef": Form(
        f'{{"@t":"{ISO}","@mt":"<msg>","@l":"<level>","RequestId":"<id>"}}', ("Information", "Warning", "Error")
    ),
    "gelf": Form(
        '{"version":"1.1","short_message":"<msg>","timestamp":<s>.<ms>,"level":<level>,"_request_id":"<id>"}', "643"
    ),
    "mongo": Form(
        f'{{"t":{{"$date":"{ISO}"}},"s":"<level>","c":"NET","id":2,"msg":"<msg>","attr":{{"rid":"<id>"}}}}', "IWE"
    ),
    "gcp": Form(
        f'{{"severity":"<level>","jsonPayload":{{"message":"<msg>"}},"receiveTimestamp":"2025-03-15T00:00:00Z","timestamp":"{ISO}",'
        '"trace":"projects/shop/traces/<id>"}',
        ("INFO", "WARNING", "ERROR"),
    ),
    "python-json": Form(
        f'{{"asctime": "{LOCAL},<ms>", "levelno": <level>, "message": "<msg>", "request_id": "<id>"}}',
        ("20", "30", "40"),
    ),
    "loguru-json": Form(
        '{"text":"<msg>\\n","record":{"extra":{"request_id":"<id>"},"level":{"name":"<level>","no":20},"message":"<msg>",'
        '"time":{"repr":"x","timestamp":<s>.<ms>}}}'
    ),
    "monolog-json": Form(
        f'{{"message":"<msg>","context":{{"request_id":"<id>"}},"level":<level>,"datetime":"{ISO}"}}',
        ("200", "300", "400"),
    ),
    "tracing-json": Form(
        f'{{"timestamp":"{ISO}","level":"<level>","fields":{{"message":"<msg>"}},"span":{{"request_id":"<id>"}}}}'
    ),
    "nginx-json": Form(
        '{"time_local":"%d/%b/%Y:%H:%M:%S +0000","request":"GET /a HTTP/1.1","status":"<level>","request_id":"<id>"}',
        STATUS,
    ),
    "datadog": Form('{"date":<s><ms>,"status":"<level>","message":"<msg>","dd":{"trace_id":"<id>"}}', LOWER),
    "otel-flat": Form(
        '{"Timestamp":"<s><ns>","SeverityNumber":<level>,"Body":"<msg>","TraceId":"<id>"}', ("9", "13", "17")
    ),
    "odd-keys": Form(f'{{"at_utc":"{ISO}","LogLevel":"<level>","Text":"<msg>","X-Correlation-ID":"<id>"}}'),
    "cloudwatch": Form(
        '{"logStreamName":"a","timestamp":<s><ms>,"message":"[<level>] <msg> <id>\\n","ingestionTime":1}'
    ),
    "json-in-message": Form(
        f'{{"timestamp":"{ISO}","message":"{{\\"level\\":\\"<level>\\",\\"msg\\":\\"<msg>\\",\\"rid\\":\\"<id>\\"}}"}}'
    ),
    "json-and-traces": Form(
        f'{{"time":"{ISO}","level":"<level>","msg":"<msg>","rid":"<id>"}}', header="> shop@1.0.0 start\n\n", trace=NODE
    ),
    "json-array": Form(
        f'  {{\n    "time": "{ISO}",\n    "level": "<level>",\n    "msg": "<msg>",\n    "rid": "<id>"\n  }},',
        header="[\n",
        footer="]\n",
    ),
    "json-indented": Form(f'{{\n  "time": "{ISO}",\n  "level": "<level>",\n  "msg": "<msg>",\n  "rid": "<id>"\n}}'),
    "json-after-time": Form(f'{LOCAL} {{"level":"<level>","msg":"<msg>","rid":"<id>"}}'),
    "go-kit": Form(f'level=<level> ts={ISO} caller=main.go:9 msg="<msg>" traceID=<id>', LOWER, trace=GO),
    "date-and-time-keys": Form(
        'date=%Y-%m-%d time=%H:%M:%S level="<level>" msg="<msg>" rid=<id>', ("notice", "warning", "error")
    ),
    "csv-semicolons": Form(
        "%d.%m.%Y;%H:%M:%S;<level>;<msg>;<id>", header="sep=;\nDate;Time;Level;Message;Request ID\n"
    ),
    "csv-quoted": Form(
        f'"{ISO}","<level>","<msg>, and\n""more""","<id>"',
        header='"Date","Status","Content","Trace ID"\n',
        levels=LOWER,
    ),
    "csv-event-viewer": Form(
        "<level>,%-m/%-d/%Y %-I:%M:%S %p,Shop,1000,None,<msg> <id>",
        ("Information", "Warning", "Error"),
        header="Level,Date and Time,Source,Event ID,Task Category\n",
    ),
    "csv-foreign": Form(f"{LOCAL};<level>;<msg> <id>", header="Zeit;Stufe;Meldung\n"),
    "csv-no-header": Form(
        f'{LOCAL}.<ms> UTC,"shop","db",41,"[local]",5d1e.29,1,"SELECT",<level>,00000,"<msg> <id>"',
        ("LOG", "WARNING", "ERROR"),
    ),
    "tsv": Form("<s><ms>\t<level>\t<id>\t<msg>", header="ts\tseverity\trequest_id\tmessage\n"),
}

NANO = "%Y-%m-%dT%H:%M:%S.<ns>Z"
WRAPPED = {
    "kubectl-timestamps": Form(f"{NANO} <level> <msg> <id>", trace=JAVA, trace_line=f"{NANO} <msg>"),
    "kubectl-both": Form(
        f"[pod/web-1/app] {NANO} {LOCAL},<ms> <level> <msg> <id>",
        trace=PYTHON,
        trace_line=f"[pod/web-1/app] {NANO} <msg>",
    ),
    "compose-timestamps": Form(
        f"\x1b[36mweb_1  |\x1b[0m {NANO} <level>: <msg> <id>",
        LOWER,
        trace=NODE,
        trace_line=f"\x1b[36mweb_1  |\x1b[0m {NANO} <msg>",
    ),
    "pm2": Form(
        "0|shop  | %Y-%m-%dT%H:%M:%S: <level> <msg> <id>", trace=NODE, trace_line="0|shop  | %Y-%m-%dT%H:%M:%S: <msg>"
    ),
    "foreman": Form("%H:%M:%S web.1  | <level> <msg> <id>"),
    "cri-json": Form(
        f'{NANO} stdout F {{"level":"<level>","msg":"<msg>","rid":"<id>"}}',
        trace=GO,
        trace_line=f"{NANO} stdout F <msg>",
    ),
    "docker-split": Form(
        f'{{"log":"<level> <msg> r","stream":"stdout","time":"{NANO}"}}\n'
        f'{{"log":"id=<id>\\r\\n","stream":"stdout","time":"{NANO}"}}'
    ),
    "fluent-bit": Form('{"date":<s>.<ms>,"log":"<level> <msg> <id>","stream":"stderr","kubernetes":{"pod_name":"a"}}'),
    "jenkins": Form(f"[{ISO}] [<level>] <msg> <id>", trace=JAVA, trace_line=f"[{ISO}] <msg>"),
    "gitlab": Form("%Y-%m-%dT%H:%M:%S.<us>Z 01O <level>: <msg> <id>", ("INFO", "WARNING", "ERROR")),
    "gh-run-view": Form(
        "test\tRun make\t%Y-%m-%dT%H:%M:%S.<us>0Z ##[<level>]<msg> <id>", ("notice", "warning", "error")
    ),
    "rsyslog-iso": Form(
        "%Y-%m-%dT%H:%M:%S.<us>+01:00 web-1 shop[41]: <level>: <msg> <id>",
        LOWER,
        trace=PYTHON,
        trace_line="%Y-%m-%dT%H:%M:%S.<us>+01:00 web-1 shop[41]: <msg>",
        hours=1,
    ),
    "journal-short-iso": Form(
        "%Y-%m-%dT%H:%M:%S+0000 web-1 shop[41]: <level> <msg> <id>",
        trace=JAVA,
        trace_line="%Y-%m-%dT%H:%M:%S+0000 web-1 shop[41]: <msg>",
    ),
    "journal-short-full": Form(f"%a {LOCAL} UTC web-1 shop.service[41]: <level> <msg> <id>"),
    "journal-own-times": Form(
        f"{SYSLOG} web-1 shop[41]: {LOCAL},<ms> <level> <msg> <id>",
        trace=PYTHON,
        trace_line=f"{SYSLOG} web-1 shop[41]: <msg>",
    ),
    "journal-export": Form("__CURSOR=s=1\n__REALTIME_TIMESTAMP=<s><us>\nPRIORITY=<level>\nMESSAGE=<msg> <id>\n", "643"),
    "journal-verbose": Form(
        f"%a {LOCAL}.<us> UTC [s=1;i=2]\n    PRIORITY=<level>\n    _PID=41\n    MESSAGE=<msg> <id>", "643"
    ),
    "syslog-priority": Form(f"<<level>>{SYSLOG} web-1 shop: <msg>#012more <id>", ("30", "28", "27")),
    "syslog-json": Form(f'{SYSLOG} web-1 shop[41]: {{"level":"<level>","msg":"<msg>","rid":"<id>"}}'),
    "syslog-octet-count": Form(f"83 <<level>>1 {ISO} web-1 shop 41 - - <msg> <id>", ("134", "132", "131")),
    "busybox": Form(f"{SYSLOG} box daemon.<level> shop[41]: <msg> <id>", ("info", "warn", "err")),
}

FORMS = {**TEXT, **ACCESS, **RECORDS, **WRAPPED}

# (which of the form's levels, ID, message)
ENTRIES = [
    (0, "req-12", "cart 5 loaded with 0 errors"),
    (0, "req-1", "order 500 accepted"),
    (1, "req-100", "slow query took 959 ms"),
    (0, "req-12", "retry after ERROR flag cleared"),
    (2, "req-1", "could not charge order 7"),
    (0, "req-1-retry", "parcel 9 labelled"),
]


def moment(number):
    return START + timedelta(seconds=number, milliseconds=100 + number)


def fill(template, when, hours, **values):
    text = (when + timedelta(hours=hours)).strftime(template)
    micro = f"{when.microsecond:06}"
    for name, value in {
        "ms": micro[:3],
        "us": micro,
        "ns": micro + "000",
        "s": int(when.timestamp()),
        **values,
    }.items():
        text = text.replace(f"<{name}>", str(value))
    return text + "\n"


def render(form):
    """The log's text, and the first line of each entry."""
    text, lines = form.header, []
    for number, (level, request, message) in enumerate(ENTRIES):
        lines.append(text.count("\n") + 1)
        text += fill(form.line, moment(number), form.hours, level=form.levels[level], id=request, msg=message)
        for line in form.trace if level == 2 else ():
            text += fill(form.trace_line, moment(number), form.hours, msg=line)
    return (text.rstrip(",\n") + "\n" + form.footer if form.footer else text), lines
