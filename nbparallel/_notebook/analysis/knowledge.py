"""What well-known functions and methods do, going by their names alone.

This is for syntax, and for values that do not exist yet. Of a value that exists, `_values` knows better.
"""

from __future__ import annotations

from ..._values.rules import words

# Taken to be read-only where the receiver's type is not known yet.
READ_ONLY = words("""
    all any argmax argmin argsort astype copy count cumsum describe dot endswith flatten format get groupby head
    index info item items join keys lower max mean median min nunique plot predict predict_proba quantile query
    ravel reshape round score shape split startswith std strip sum tail to_csv to_dict to_numpy tolist transform
    transpose unique upper value_counts values var
""")
VIEWS = words("flatten get ravel reshape transpose")  # of those, the ones whose result may be part of the receiver
CONTAINER_COPIES = words("copy values items keys")  # a new container of the same elements

# Functions, by bare name.
CHANGES_FIRST_ARGUMENT = words("""
    shuffle copyto put putmask place put_along_axis fill_diagonal at setattr delattr setitem delitem iadd
    heappush heappop heapify heapreplace heappushpop insort insort_left insort_right
""")
KEEPS_ELEMENTS = words("list tuple set dict sorted reversed iter filter deque OrderedDict tqdm copy")
PAIRS_ELEMENTS = words("zip enumerate product")
RETURNS_ELEMENT = words("next min max choice getattr")
RETURNS_ARGUMENT = words("asarray as_tensor from_numpy reshape ravel transpose squeeze vars")

MAKES_FIGURES = words("figure subplots subplot subplot_mosaic axes gca gcf add_subplot add_axes twinx twiny plot")
TRAINABLE = ("fit", "partial_fit", "parameters", "step")

FILE_WRITERS = words("""
    save savez savez_compressed savetxt savefig savemat save_npz save_model save_weights save_pretrained save_file
    dump tofile imsave imwrite write_text write_bytes write_table write_csv write_parquet to_csv to_parquet
    to_pickle to_json to_excel to_hdf to_feather to_netcdf makedirs mkdir touch unlink rmtree rmdir copyfile
    copytree urlretrieve extractall
""")
FILE_READERS = words("""
    load loadtxt genfromtxt loadmat load_npz load_model load_weights load_file fromfile imread from_pretrained
    listdir scandir glob rglob iterdir exists isfile is_file getsize memmap
""")
PATH_METHODS = words("""
    write_text write_bytes read_text read_bytes mkdir touch unlink rmdir glob rglob iterdir exists is_file open
""")
FILE_MODULES = {"os": words("remove rename replace system"), "shutil": words("copy copy2 move")}
COMMANDS = words("run call check_call check_output Popen")  # of `subprocess`

# Magics, by what their text is.
PYTHON_MAGICS = words("time timeit prun capture debug memit lprun")
SHELL_MAGICS = words("bash sh script sx system ls cat cp mv rm mkdir rmdir writefile file")
INSPECTING_MAGICS = words("pinfo pinfo2 pdef pdoc psource pfile psearch who whos who_ls")
WHOLE_NAMESPACE_MAGICS = words("run reset reset_selective store")
OWN_MAGICS = words("remote parallel actor engine nbparallel")  # they wait for what they need themselves
CELL_MAGICS = ("%%remote", "%%parallel")
