"""Usage: grpc_client.py HOST:PORT METHOD ARGUMENT. Calls the `grpc` example, and prints the reply."""

import queue
import sys

import grpc
from google.protobuf.wrappers_pb2 import StringValue, UInt32Value


def method(kind, name, message):
    return kind(f"/Demo/{name}", message.SerializeToString, message.FromString)


def greet(channel, name):
    yield method(channel.unary_unary, "Greet", StringValue)(StringValue(value=name))


def count(channel, limit):
    return method(channel.unary_stream, "Count", UInt32Value)(UInt32Value(value=int(limit)))


def shout(channel, words):
    """Sends each word only when the one before has been answered."""
    requests = queue.Queue()
    replies = method(channel.stream_stream, "Shout", StringValue)(iter(requests.get, None))
    for word in words.split():
        requests.put(StringValue(value=word))
        yield next(replies)
    requests.put(None)
    yield from replies


address, name, argument = sys.argv[1:]
call = {"greet": greet, "count": count, "shout": shout}[name]
with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
    try:
        print(*(reply.value for reply in call(channel, argument)))
    except grpc.RpcError as error:
        print(f"{error.code().name}: {error.details()}")
