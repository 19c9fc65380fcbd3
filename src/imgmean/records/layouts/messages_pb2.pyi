from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class AnnotatedDatum(_message.Message):
    __slots__ = ["annotation_group", "datum"]
    class Group(_message.Message):
        __slots__ = ["annotation", "group_label", "renumbered_annotation"]
        ANNOTATION_FIELD_NUMBER: _ClassVar[int]
        GROUP_LABEL_FIELD_NUMBER: _ClassVar[int]
        RENUMBERED_ANNOTATION_FIELD_NUMBER: _ClassVar[int]
        annotation: _containers.RepeatedScalarFieldContainer[bytes]
        group_label: int
        renumbered_annotation: _containers.RepeatedScalarFieldContainer[bytes]
        def __init__(self, group_label: _Optional[int] = ..., annotation: _Optional[_Iterable[bytes]] = ..., renumbered_annotation: _Optional[_Iterable[bytes]] = ...) -> None: ...
    ANNOTATION_GROUP_FIELD_NUMBER: _ClassVar[int]
    DATUM_FIELD_NUMBER: _ClassVar[int]
    annotation_group: _containers.RepeatedCompositeFieldContainer[AnnotatedDatum.Group]
    datum: bytes
    def __init__(self, datum: _Optional[bytes] = ..., annotation_group: _Optional[_Iterable[_Union[AnnotatedDatum.Group, _Mapping]]] = ...) -> None: ...

class BlobProto(_message.Message):
    __slots__ = ["channels", "data", "double_data", "height", "num", "raw_data", "raw_data_type", "shape", "width"]
    class Shape(_message.Message):
        __slots__ = ["dim"]
        DIM_FIELD_NUMBER: _ClassVar[int]
        dim: _containers.RepeatedScalarFieldContainer[int]
        def __init__(self, dim: _Optional[_Iterable[int]] = ...) -> None: ...
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    DOUBLE_DATA_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    NUM_FIELD_NUMBER: _ClassVar[int]
    RAW_DATA_FIELD_NUMBER: _ClassVar[int]
    RAW_DATA_TYPE_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    channels: int
    data: _containers.RepeatedScalarFieldContainer[float]
    double_data: _containers.RepeatedScalarFieldContainer[float]
    height: int
    num: int
    raw_data: bytes
    raw_data_type: int
    shape: BlobProto.Shape
    width: int
    def __init__(self, num: _Optional[int] = ..., channels: _Optional[int] = ..., height: _Optional[int] = ..., width: _Optional[int] = ..., data: _Optional[_Iterable[float]] = ..., shape: _Optional[_Union[BlobProto.Shape, _Mapping]] = ..., double_data: _Optional[_Iterable[float]] = ..., raw_data_type: _Optional[int] = ..., raw_data: _Optional[bytes] = ...) -> None: ...

class BlobProtoVector(_message.Message):
    __slots__ = ["blobs"]
    BLOBS_FIELD_NUMBER: _ClassVar[int]
    blobs: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, blobs: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Datum(_message.Message):
    __slots__ = ["channels", "data", "encoded", "float_data", "height", "label", "width"]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    ENCODED_FIELD_NUMBER: _ClassVar[int]
    FLOAT_DATA_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    channels: int
    data: bytes
    encoded: bool
    float_data: _containers.RepeatedScalarFieldContainer[float]
    height: int
    label: int
    width: int
    def __init__(self, channels: _Optional[int] = ..., height: _Optional[int] = ..., width: _Optional[int] = ..., data: _Optional[bytes] = ..., label: _Optional[int] = ..., float_data: _Optional[_Iterable[float]] = ..., encoded: bool = ...) -> None: ...

class TensorProtos(_message.Message):
    __slots__ = ["protos"]
    class Tensor(_message.Message):
        __slots__ = ["byte_data", "data_type", "dims", "float_data", "int32_data", "string_data"]
        BYTE_DATA_FIELD_NUMBER: _ClassVar[int]
        DATA_TYPE_FIELD_NUMBER: _ClassVar[int]
        DIMS_FIELD_NUMBER: _ClassVar[int]
        FLOAT_DATA_FIELD_NUMBER: _ClassVar[int]
        INT32_DATA_FIELD_NUMBER: _ClassVar[int]
        STRING_DATA_FIELD_NUMBER: _ClassVar[int]
        byte_data: bytes
        data_type: int
        dims: _containers.RepeatedScalarFieldContainer[int]
        float_data: _containers.RepeatedScalarFieldContainer[float]
        int32_data: _containers.RepeatedScalarFieldContainer[int]
        string_data: _containers.RepeatedScalarFieldContainer[bytes]
        def __init__(self, dims: _Optional[_Iterable[int]] = ..., data_type: _Optional[int] = ..., float_data: _Optional[_Iterable[float]] = ..., int32_data: _Optional[_Iterable[int]] = ..., byte_data: _Optional[bytes] = ..., string_data: _Optional[_Iterable[bytes]] = ...) -> None: ...
    PROTOS_FIELD_NUMBER: _ClassVar[int]
    protos: _containers.RepeatedCompositeFieldContainer[TensorProtos.Tensor]
    def __init__(self, protos: _Optional[_Iterable[_Union[TensorProtos.Tensor, _Mapping]]] = ...) -> None: ...

class VideoBlobProto(_message.Message):
    __slots__ = ["height", "length", "width"]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    height: int
    length: int
    width: int
    def __init__(self, length: _Optional[int] = ..., height: _Optional[int] = ..., width: _Optional[int] = ...) -> None: ...
