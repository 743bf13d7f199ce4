"""What well-known functions and methods do to their arguments."""

from __future__ import annotations


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Methods of builtins, arrays and frames that change their receiver. All their others only read.
CONTAINER_CHANGES = _names("""
    append appendleft extend extendleft insert remove pop popleft popitem clear sort reverse rotate add discard
    update setdefault subtract move_to_end difference_update intersection_update symmetric_difference_update
    __setitem__ __delitem__ __iadd__
""")
ARRAY_CHANGES = _names("fill sort put partition resize itemset setfield setflags byteswap setdiag backward")
FRAME_CHANGES = _names("insert pop update isetitem __setitem__ __delitem__")

# Taken to be read-only where the receiver's type is not known yet.
READ_ONLY = _names("""
    all any argmax argmin argsort astype copy count cumsum describe dot endswith flatten format get groupby head
    index info item items join keys lower max mean median min nunique plot predict predict_proba quantile query
    ravel reshape round score shape split startswith std strip sum tail to_csv to_dict to_numpy tolist transform
    transpose unique upper value_counts values var
""")
ESTIMATOR_READS = _names("""
    predict predict_proba predict_log_proba decision_function score score_samples transform inverse_transform
    get_params get_feature_names_out state_dict parameters named_parameters
""")

# Methods whose result is, or shares memory with, their receiver or a part of it.
ARRAY_VIEWS = _names("""
    reshape ravel view transpose squeeze swapaxes diagonal detach numpy permute unsqueeze narrow t to cpu
    contiguous flatten
""")
ARRAY_PARTS = _names("T mT real imag flat data grad")
FRAME_PARTS = _names("loc iloc at iat index columns attrs")
CONTAINER_PARTS = _names("get pop popleft popitem setdefault")
CONTAINER_COPIES = _names("copy values items keys")  # a new container of the same elements

# Functions, by bare name.
CHANGES_FIRST_ARGUMENT = _names("""
    shuffle copyto put putmask place put_along_axis fill_diagonal at setattr delattr setitem delitem iadd
    heappush heappop heapify heapreplace heappushpop insort insort_left insort_right
""")
KEEPS_ELEMENTS = _names("list tuple set dict sorted reversed iter filter deque OrderedDict tqdm copy")
PAIRS_ELEMENTS = _names("zip enumerate product")
RETURNS_ELEMENT = _names("next min max choice getattr")
RETURNS_ARGUMENT = _names("asarray as_tensor from_numpy reshape ravel transpose squeeze vars")

TRAINABLE = ("fit", "partial_fit", "parameters", "step")
GPU_FRAMEWORKS = _names("torch tensorflow keras jax cupy")

FILE_WRITERS = _names("""
    save savez savez_compressed savetxt savefig savemat save_npz save_model save_weights save_pretrained save_file
    dump tofile imsave imwrite write_text write_bytes write_table write_csv write_parquet to_csv to_parquet
    to_pickle to_json to_excel to_hdf to_feather to_netcdf makedirs mkdir touch unlink rmtree rmdir copyfile
    copytree urlretrieve extractall
""")
FILE_READERS = _names("""
    load loadtxt genfromtxt loadmat load_npz load_model load_weights load_file fromfile imread from_pretrained
    listdir scandir glob rglob iterdir exists isfile is_file getsize memmap
""")
PATH_METHODS = _names("""
    write_text write_bytes read_text read_bytes mkdir touch unlink rmdir glob rglob iterdir exists is_file open
""")
FILE_MODULES = {"os": _names("remove rename replace system"), "shutil": _names("copy copy2 move")}
COMMANDS = _names("run call check_call check_output Popen")  # of `subprocess`

# Magics, by what their text is.
PYTHON_MAGICS = _names("time timeit prun capture debug memit lprun")
SHELL_MAGICS = _names("bash sh script sx system ls cat cp mv rm mkdir rmdir writefile file")
INSPECTING_MAGICS = _names("pinfo pinfo2 pdef pdoc psource pfile psearch who whos who_ls")
WHOLE_NAMESPACE_MAGICS = _names("run reset reset_selective store")
OWN_MAGICS = _names("remote actor engine nbparallel")  # they wait for what they need themselves
