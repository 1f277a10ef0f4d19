class <lambda>(torch.nn.Module):
    def forward(self, arg0_1: "f32[2, 4, 16, 8][512, 128, 8, 1]cpu", arg1_1: "f32[2, 2, 16, 8][256, 128, 8, 1]cpu", arg2_1: "f32[2, 2, 16, 8][256, 128, 8, 1]cpu", arg3_1: "f32[4, 16][16, 1]cpu", arg4_1: "f32[16][1]cpu", _tensor_constant0: "i32[1, 1, 1][1, 1, 1]cpu", _tensor_constant1: "i32[1, 1, 1, 1][1, 1, 1, 1]cpu", _tensor_constant2: "i32[1, 1, 1][1, 1, 1]cpu", _tensor_constant3: "i32[1, 1, 1, 1][1, 1, 1, 1]cpu", _tensor_constant4: "i32[1, 1, 1][1, 1, 1]cpu", _tensor_constant5: "i32[1, 1, 1, 1][1, 1, 1, 1]cpu", _tensor_constant6: "i32[1, 1, 1][1, 1, 1]cpu", _tensor_constant7: "i32[1, 1, 1, 1][1, 1, 1, 1]cpu", _tensor_constant0_1: "i32[1, 1, 1][1, 1, 1]cpu", _tensor_constant1_1: "i32[1, 1, 1, 1][1, 1, 1, 1]cpu", _tensor_constant2_1: "i32[1, 1, 1][1, 1, 1]cpu", _tensor_constant3_1: "i32[1, 1, 1, 1][1, 1, 1, 1]cpu", _tensor_constant4_1: "i32[1, 1, 1][1, 1, 1]cpu", _tensor_constant5_1: "i32[1, 1, 1, 1][1, 1, 1, 1]cpu", _tensor_constant6_1: "i32[1, 1, 1][1, 1, 1]cpu", _tensor_constant7_1: "i32[1, 1, 1, 1][1, 1, 1, 1]cpu"):
        alias: "f32[2, 4, 16, 8][512, 128, 8, 1]cpu" = torch.ops.aten.alias.default(arg0_1)
        alias_1: "f32[2, 2, 16, 8][256, 128, 8, 1]cpu" = torch.ops.aten.alias.default(arg1_1)
        alias_2: "f32[2, 2, 16, 8][256, 128, 8, 1]cpu" = torch.ops.aten.alias.default(arg2_1)
        alias_3: "f32[4, 16][16, 1]cpu" = torch.ops.aten.alias.default(arg3_1)
        alias_4: "f32[16][1]cpu" = torch.ops.aten.alias.default(arg4_1)
        full: "f32[][]cpu" = torch.ops.aten.full.default([], 0, dtype = torch.float32, layout = torch.strided, device = device(type='cpu'), pin_memory = False)
        full_1: "i32[][]cpu" = torch.ops.aten.full.default([], 0, dtype = torch.int32, layout = torch.strided, device = device(type='cpu'), pin_memory = False)
        full_2: "i32[][]cpu" = torch.ops.aten.full.default([], 0, dtype = torch.int32, layout = torch.strided, device = device(type='cpu'), pin_memory = False)
        full_3: "i32[][]cpu" = torch.ops.aten.full.default([], 0, dtype = torch.int32, layout = torch.strided, device = device(type='cpu'), pin_memory = False)
        full_4: "i32[][]cpu" = torch.ops.aten.full.default([], 0, dtype = torch.int32, layout = torch.strided, device = device(type='cpu'), pin_memory = False)
        sdpa_score0 = self.sdpa_score0
        sdpa_mask0 = self.sdpa_mask0
        flex_attention = torch.ops.higher_order.flex_attention(alias, alias_1, alias_2, sdpa_score0, (16, 16, _tensor_constant0, _tensor_constant1, _tensor_constant2, _tensor_constant3, _tensor_constant4, _tensor_constant5, _tensor_constant6, _tensor_constant7, 128, 128, sdpa_mask0), 0.35355339059327373, {'BACKEND': 'AUTO', 'PRESCALE_QK': False, 'ROWS_GUARANTEED_SAFE': False, 'BLOCKS_ARE_CONTIGUOUS': False, 'WRITE_DQ': True, 'OUTPUT_LOGSUMEXP': False, 'OUTPUT_MAX': False}, (alias_3, alias_4), ())
        getitem: "f32[2, 4, 16, 8][512, 128, 8, 1]cpu" = flex_attention[0]
        getitem_1: "f32[2, 4, 16][64, 16, 1]cpu" = flex_attention[1]
        getitem_2: "f32[2, 4, 16][64, 16, 1]cpu" = flex_attention[2]
        alias_5: "f32[2, 4, 16, 8][512, 128, 8, 1]cpu" = torch.ops.aten.alias.default(getitem)
        alias_6: "f32[2, 4, 16][64, 16, 1]cpu" = torch.ops.aten.alias.default(getitem_1)
        iota: "i64[1024][1]cpu" = torch.ops.prims.iota.default(1024, start = 0, step = 1, dtype = torch.int64, device = device(type='cpu'), requires_grad = False)
        cos: "f32[1024][1]cpu" = torch.ops.aten.cos.default(iota)
        view: "f32[2, 4, 16, 8][512, 128, 8, 1]cpu" = torch.ops.aten.view.default(cos, [2, 4, 16, 8])
        full_5: "f32[2, 4, 16][64, 16, 1]cpu" = torch.ops.aten.full.default([2, 4, 16], 0, dtype = torch.float32, layout = torch.strided, device = device(type='cpu'), pin_memory = False)
        full_6: "f32[2, 4, 16][64, 16, 1]cpu" = torch.ops.aten.full.default([2, 4, 16], 0, dtype = torch.float32, layout = torch.strided, device = device(type='cpu'), pin_memory = False)
        alias_7: "f32[2, 4, 16, 8][512, 128, 8, 1]cpu" = torch.ops.aten.alias.default(alias_5)
        alias_8: "f32[2, 4, 16][64, 16, 1]cpu" = torch.ops.aten.alias.default(alias_6)
        fw_graph0 = self.fw_graph0
        joint_graph0 = self.joint_graph0
        mask_graph0 = self.mask_graph0
        flex_attention_backward = torch.ops.higher_order.flex_attention_backward(alias, alias_1, alias_2, alias_7, alias_8, view, full_5, fw_graph0, joint_graph0, (16, 16, _tensor_constant0_1, _tensor_constant1_1, _tensor_constant2_1, _tensor_constant3_1, _tensor_constant4_1, _tensor_constant5_1, _tensor_constant6_1, _tensor_constant7_1, 128, 128, mask_graph0), 0.35355339059327373, {'BACKEND': 'AUTO', 'PRESCALE_QK': False, 'ROWS_GUARANTEED_SAFE': False, 'BLOCKS_ARE_CONTIGUOUS': False, 'WRITE_DQ': True, 'OUTPUT_LOGSUMEXP': False, 'OUTPUT_MAX': False}, (alias_3, alias_4), ())
        getitem_3: "f32[2, 4, 16, 8][512, 128, 8, 1]cpu" = flex_attention_backward[0]
        getitem_4: "f32[2, 2, 16, 8][256, 128, 8, 1]cpu" = flex_attention_backward[1]
        getitem_5: "f32[2, 2, 16, 8][256, 128, 8, 1]cpu" = flex_attention_backward[2]
        getitem_6 = flex_attention_backward[3]
        getitem_7: "f32[4, 16][16, 1]cpu" = getitem_6[0]
        getitem_8: "f32[16][1]cpu" = getitem_6[1]
        return [getitem_3, getitem_4, getitem_5, getitem_7, getitem_8]
    class sdpa_score0(torch.nn.Module):
        def forward(self, arg0_1: "f32[][]cpu", arg1_1: "i32[][]cpu", arg2_1: "i32[][]cpu", arg3_1: "i32[][]cpu", arg4_1: "i32[][]cpu", arg5_1: "f32[4, 16][16, 1]cpu", arg6_1: "f32[16][1]cpu"):
            index: "f32[][]cpu" = torch.ops.aten.index.Tensor(arg5_1, [arg2_1, arg4_1])
            mul: "f32[][]cpu" = torch.ops.aten.mul.Tensor(arg0_1, index)
            sub: "i32[][]cpu" = torch.ops.aten.sub.Tensor(arg3_1, arg4_1)
            abs_1: "i32[][]cpu" = torch.ops.aten.abs.default(sub)
            index_1: "f32[][]cpu" = torch.ops.aten.index.Tensor(arg6_1, [abs_1])
            add: "f32[][]cpu" = torch.ops.aten.add.Tensor(mul, index_1)
            return add
    class sdpa_mask0(torch.nn.Module):
        def forward(self, arg0_1: "i32[][]cpu", arg1_1: "i32[][]cpu", arg2_1: "i32[][]cpu", arg3_1: "i32[][]cpu"):
            ge: "b8[][]cpu" = torch.ops.aten.ge.Tensor(arg2_1, arg3_1)
            sub: "i32[][]cpu" = torch.ops.aten.sub.Tensor(arg2_1, arg3_1)
            lt: "b8[][]cpu" = torch.ops.aten.lt.Scalar(sub, 5)
            bitwise_and: "b8[][]cpu" = torch.ops.aten.bitwise_and.Tensor(ge, lt)
            return bitwise_and
    class fw_graph0(torch.nn.Module):
        def forward(self, arg0_1: "f32[][]cpu", arg1_1: "i32[][]cpu", arg2_1: "i32[][]cpu", arg3_1: "i32[][]cpu", arg4_1: "i32[][]cpu", arg5_1: "f32[4, 16][16, 1]cpu", arg6_1: "f32[16][1]cpu"):
            index: "f32[][]cpu" = torch.ops.aten.index.Tensor(arg5_1, [arg2_1, arg4_1])
            mul: "f32[][]cpu" = torch.ops.aten.mul.Tensor(arg0_1, index)
            sub: "i32[][]cpu" = torch.ops.aten.sub.Tensor(arg3_1, arg4_1)
            abs_1: "i32[][]cpu" = torch.ops.aten.abs.default(sub)
            index_1: "f32[][]cpu" = torch.ops.aten.index.Tensor(arg6_1, [abs_1])
            add: "f32[][]cpu" = torch.ops.aten.add.Tensor(mul, index_1)
            return add
    class joint_graph0(torch.nn.Module):
        def forward(self, arg0_1: "f32[][]cpu", arg1_1: "i32[][]cpu", arg2_1: "i32[][]cpu", arg3_1: "i32[][]cpu", arg4_1: "i32[][]cpu", arg5_1: "f32[][]cpu", arg6_1: "f32[4, 16][16, 1]cpu", arg7_1: "f32[16][1]cpu"):
            index: "f32[][]cpu" = torch.ops.aten.index.Tensor(arg6_1, [arg2_1, arg4_1])
            mul: "f32[][]cpu" = torch.ops.aten.mul.Tensor(arg0_1, index)
            sub: "i32[][]cpu" = torch.ops.aten.sub.Tensor(arg3_1, arg4_1)
            abs_1: "i32[][]cpu" = torch.ops.aten.abs.default(sub)
            index_1: "f32[][]cpu" = torch.ops.aten.index.Tensor(arg7_1, [abs_1])
            add: "f32[][]cpu" = torch.ops.aten.add.Tensor(mul, index_1)
            zeros_and_scatter: "f32[16][1]cpu" = torch.ops.flex_lib.zeros_and_scatter.default([16], [abs_1], arg5_1)
            mul_1: "f32[][]cpu" = torch.ops.aten.mul.Tensor(arg5_1, arg0_1)
            mul_2: "f32[][]cpu" = torch.ops.aten.mul.Tensor(arg5_1, index)
            zeros_and_scatter_1: "f32[4, 16][16, 1]cpu" = torch.ops.flex_lib.zeros_and_scatter.default([4, 16], [arg2_1, arg4_1], mul_1)
            return [mul_2, None, None, None, None, zeros_and_scatter_1, zeros_and_scatter]
    class mask_graph0(torch.nn.Module):
        def forward(self, arg0_1: "i32[][]cpu", arg1_1: "i32[][]cpu", arg2_1: "i32[][]cpu", arg3_1: "i32[][]cpu"):
            ge: "b8[][]cpu" = torch.ops.aten.ge.Tensor(arg2_1, arg3_1)
            sub: "i32[][]cpu" = torch.ops.aten.sub.Tensor(arg2_1, arg3_1)
            lt: "b8[][]cpu" = torch.ops.aten.lt.Scalar(sub, 5)
            bitwise_and: "b8[][]cpu" = torch.ops.aten.bitwise_and.Tensor(ge, lt)
            return bitwise_and
